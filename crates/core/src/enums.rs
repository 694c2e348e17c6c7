//! Checking a field of an enum type, which protobuf lets hold any number.

use crate::{Fault, Reason};

pub(crate) fn check_enum<E: TryFrom<i32>>(field: &str, number: i32) -> Result<(), Fault> {
    E::try_from(number)
        .map(drop)
        .map_err(|_| Reason::InvalidEvent.because(format!("{field} has the unknown value {number}")))
}

pub(crate) fn check_stated<E: TryFrom<i32>>(field: &str, number: i32) -> Result<(), Fault> {
    if number == 0 {
        return Err(Reason::InvalidEvent.because(format!("{field} is missing")));
    }
    check_enum::<E>(field, number)
}
