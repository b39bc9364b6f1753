//! Text layout for a terminal. Colour is never the only carrier of meaning.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use zonedrift_engine::display::rows::{Row, rows};
use zonedrift_model::Severity;
use zonedrift_model::{FieldDiff, printable};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const ALARM: Style = BAD.bold();
pub const NOTHING: &str = "(none)";
const BAD: Style = AnsiColor::Red.on_default();
const CODE: Style = AnsiColor::Cyan.on_default();
const WIDTH_WHEN_PIPED: usize = 120;

pub struct Page {
    text: String,
    width: usize,
}

impl Write for Page {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.write_str(text)
    }
}

impl Page {
    pub fn render(write: impl FnOnce(&mut Self) -> fmt::Result) -> String {
        let width = terminal_size::terminal_size_of(std::io::stdout())
            .map_or(WIDTH_WHEN_PIPED, |(width, _)| width.0.into());
        let mut page = Self {
            text: String::new(),
            width,
        };
        // Writing to a string cannot fail.
        let _ = write(&mut page);
        page.text
    }

    pub fn paragraph(&mut self, text: &str) -> fmt::Result {
        writeln!(self, "  {}", printable(text))
    }

    pub fn code(&mut self, code: &str) -> fmt::Result {
        code.lines().try_for_each(|line| match line {
            "" => writeln!(self),
            _ => writeln!(self, "    {CODE}{}{CODE:#}", printable(line)),
        })
    }

    /// Prints the two sides in columns, or one above the other if the terminal is too narrow.
    pub fn table(
        &mut self,
        [left_heading, right_heading]: [&str; 2],
        fields: &[FieldDiff],
    ) -> fmt::Result {
        let mut table: Vec<(&str, Row)> = Vec::new();
        for diff in fields {
            let names = std::iter::once(diff.field.as_str()).chain(std::iter::repeat(""));
            table.extend(names.zip(rows(diff)));
        }
        let widest = |text: fn(&Row) -> &Option<String>| {
            table
                .iter()
                .map(|(_, row)| shown(text(row)).chars().count())
                .max()
                .unwrap_or(0)
        };
        let names = fields.iter().map(|diff| diff.field.chars().count());
        let name_width = names.max().unwrap_or(0).min(self.width);
        let column = widest(|row| &row.expected).max(left_heading.len());
        let side_by_side =
            4 + name_width + 2 + column + 2 + widest(|row| &row.actual) <= self.width;
        if side_by_side && !table.is_empty() {
            writeln!(
                self,
                "    {DIM}{:name_width$}  {:column$}  {right_heading}{DIM:#}",
                "", left_heading
            )?;
        }
        for (name, row) in &table {
            let (left, right) = if row.is_same() {
                (DIM, DIM)
            } else {
                (GOOD, BAD)
            };
            let (expected, actual) = (shown(&row.expected), shown(&row.actual));
            write!(self, "    {:name_width$}  ", printable(name))?;
            if side_by_side {
                writeln!(
                    self,
                    "{left}{expected:column$}{left:#}  {right}{actual}{right:#}"
                )?;
            } else if row.is_same() {
                writeln!(self, "{DIM}both      {expected}{DIM:#}")?;
            } else {
                writeln!(self, "{left_heading:10}{left}{expected}{left:#}")?;
                writeln!(
                    self,
                    "    {:name_width$}  {right_heading:10}{right}{actual}{right:#}",
                    ""
                )?;
            }
        }
        Ok(())
    }
}

pub fn severity_label(severity: Severity) -> String {
    let style = match severity {
        Severity::Critical => ALARM,
        Severity::Warning => CAUTION,
        Severity::Info => AnsiColor::Blue.on_default().bold(),
    };
    format!("{style}{severity}{style:#}")
}

fn shown(line: &Option<String>) -> &str {
    line.as_deref().unwrap_or(NOTHING)
}
