//! What a column of text shows itself to be: dates, classes of numbers, or a tick box.

use super::column::{Column, Kind, Levels, recode};
use super::dates::{self, Clock, DateOrder};
use crate::numeric::stats::sorted;

/// The category of a tick box's empty cells.
const UNTICKED: &str = "(empty)";

/// Why a column of dates cannot be read, with the place of a category that shows it.
pub(crate) enum DateFault {
    /// Either the day or the month may come first.
    Ambiguous(usize),
    NoDate(usize),
}

impl Column {
    /// The column as what its values show it to be.
    pub(crate) fn inferred(self, order: Option<DateOrder>) -> Result<Self, DateFault> {
        if self.levels.kind == Kind::Labels
            && let Some((clock, numbers)) = as_dates(&self.levels.labels, order)?
        {
            let mut values = self.values;
            recode(&mut values, &numbers);
            return Ok(Self { levels: Levels { clock: Some(clock), ..Levels::NUMBER }, values });
        }
        let classes = (self.levels.kind == Kind::Labels).then(|| in_order(&self.levels.labels)).flatten();
        let mut column = classes.and_then(|classes| self.clone().into_ordered(classes).ok()).unwrap_or(self);
        settle_tick_box(&mut column.levels, &mut column.values);
        Ok(column)
    }
}

/// A column that has either one category, or 1, or else a missing value, has two values.
pub(crate) fn settle_tick_box(levels: &mut Levels, values: &mut [f64]) {
    let tick = if levels.labels.len() == 1 { 0.0 } else { 1.0 };
    let is_box = levels.labels.len() <= 1 && values.iter().all(|&value| value.is_nan() || value == tick);
    if is_box && values.iter().any(|value| value.is_nan()) && values.contains(&tick) {
        values.iter_mut().for_each(|value| *value = f64::from(!value.is_nan()));
        levels.is_tick_box = true;
        levels.labels.splice(0..0, (tick == 0.0).then(|| UNTICKED.to_owned()));
    }
}

/// Each category's number, if most are dates or times.
fn as_dates(labels: &[String], order: Option<DateOrder>) -> Result<Option<(Clock, Vec<f64>)>, DateFault> {
    let read = |order: DateOrder| labels.iter().map(|label| dates::parse(label, order)).collect::<Vec<_>>();
    let [by_day, by_month] = [DateOrder::DayFirst, DateOrder::MonthFirst].map(|usual| read(order.unwrap_or(usual)));
    let count = |read: &[Option<(Clock, f64)>]| read.iter().flatten().count();
    // Days in a row, or the first of each month, are even steps in the right reading only.
    let unevenness = |read: &[Option<(Clock, f64)>]| {
        let days = sorted(read.iter().flatten().map(|&(_, day)| day.floor()).collect());
        let steps: Vec<f64> = days.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > 0.0).collect();
        let (least, greatest) = crate::numeric::stats::range(&steps);
        greatest / least
    };
    let best = match count(&by_day).cmp(&count(&by_month)) {
        _ if 2 * count(&by_day).max(count(&by_month)) <= labels.len() => return Ok(None),
        std::cmp::Ordering::Greater => by_day,
        std::cmp::Ordering::Less => by_month,
        std::cmp::Ordering::Equal => match (0..labels.len()).find(|&k| by_day[k] != by_month[k]) {
            None => by_day,
            Some(k) => match [&by_day, &by_month].map(|read| unevenness(read) <= 31.0 / 28.0) {
                [true, false] => by_day,
                [false, true] => by_month,
                _ => return Err(DateFault::Ambiguous(k)),
            },
        },
    };
    let clock = best.iter().flatten().next().map_or(Clock::Days, |&(clock, _)| clock);
    let number = |(k, read): (usize, Option<(Clock, f64)>)| {
        read.filter(|read| read.0 == clock).map(|read| read.1).ok_or(DateFault::NoDate(k))
    };
    Ok(Some((clock, best.into_iter().enumerate().map(number).collect::<Result<_, _>>()?)))
}

/// The categories from the lowest up, if each is a number or a class of them, and no two start alike.
fn in_order(labels: &[String]) -> Option<Vec<String>> {
    let mut classes: Vec<((f64, i8), &String)> =
        labels.iter().map(|label| Some((class_start(label)?, label))).collect::<Option<_>>()?;
    classes.sort_by(|a, b| a.0.0.total_cmp(&b.0.0).then(a.0.1.cmp(&b.0.1)));
    let are_codes = labels.iter().all(|label| label.parse::<f64>().is_ok());
    let is_strict = classes.windows(2).all(|pair| pair[0].0 != pair[1].0);
    (is_strict && !are_codes && classes.len() > 1)
        .then(|| classes.into_iter().map(|(_, label)| label.clone()).collect())
}

/// The number that a class such as `<2`, `3`, `4-6` or `7+` goes by, and whether it lies below or above that.
pub(crate) fn class_start(label: &str) -> Option<(f64, i8)> {
    let label = label.trim().to_lowercase();
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|value| value.is_finite());
    let before = [
        ("<=", -1),
        ("<", -2),
        ("≤", -1),
        ("under ", -2),
        ("less than ", -2),
        (">=", 1),
        (">", 2),
        ("≥", 1),
        ("over ", 2),
        ("more than ", 2),
    ];
    let after =
        [("", 0), ("+", 1), (" or more", 1), (" and over", 1), (" or older", 1), (" or less", -1), (" or fewer", -1)];
    let range = |mark: &&str| {
        label
            .split_once(mark)
            .and_then(|(low, high)| number(low).filter(|&low| number(high) > Some(low)))
            .map(|low| (low, 1))
    };
    let bounded = before.iter().find_map(|&(word, side)| Some((number(label.strip_prefix(word)?)?, side)));
    bounded
        .or_else(|| after.iter().find_map(|&(word, side)| Some((number(label.strip_suffix(word)?)?, side))))
        .or_else(|| ["-", "–", " to "].iter().find_map(range))
}
