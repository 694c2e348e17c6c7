//! What a reader has open at its cursor, worked out from the frames that it already has.

use crate::view::Bracket;

#[derive(Default)]
pub(super) struct Brackets {
    beginning: Option<String>,
    open: Vec<(String, String)>,
    conclusion: Vec<String>,
}

impl Brackets {
    pub fn note(&mut self, bracket: Bracket, frame: String) {
        match bracket {
            Bracket::None => {}
            Bracket::Begins => *self = Brackets { beginning: Some(frame), ..Brackets::default() },
            Bracket::Opens(key) => self.open.push((key, frame)),
            Bracket::Closes(key) => self.open.retain(|(open, _)| *open != key),
            Bracket::ClosesAll => self.open.clear(),
            Bracket::Ends => *self = Brackets::default(),
            Bracket::Concludes => {
                let conclusion = self.beginning.take().into_iter().chain([frame]).collect();
                *self = Brackets { conclusion, ..Brackets::default() };
            }
        }
    }

    /// The frames that bring a new connection to where the old one was.
    pub fn reopen(&mut self) -> impl Iterator<Item = String> {
        self.beginning.take().into_iter().chain(self.open.drain(..).map(|(_, frame)| frame))
    }

    /// The frames that tell again how the run ended.
    pub fn conclude(&mut self) -> impl Iterator<Item = String> {
        self.conclusion.drain(..)
    }
}
