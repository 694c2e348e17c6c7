//! Columns that line up, whatever the width of their characters.

use std::array;

use unicode_width::UnicodeWidthStr;

use super::text::one_line;

/// A line for each row, each beginning with `indent`.
pub fn align<const N: usize>(indent: &str, rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    let widths: [usize; N] =
        array::from_fn(|column| rows.iter().map(|row| row[column].width()).fold(0, usize::max));

    let line = |row: &[String; N]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.width()));
        format!("{indent}{}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_and_line_breaks_keep_the_columns_straight() {
        let rows =
            [["会话", "1"], ["a\nb", "2"], ["🙂", ""], ["hello", "3"]].map(|row| row.map(String::from));
        assert_eq!(align("", rows), "会话   1\na b    2\n🙂\nhello  3\n");
    }
}
