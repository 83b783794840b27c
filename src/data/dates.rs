//! Dates and times of day, as numbers.

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// A year of two digits below this is in the 2000s, as POSIX has it.
const CENTURY_TURNS: i64 = 69;

/// Which comes first in a date such as `01/02/2024`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::not_a_choice::<Self>)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "kebab-case"))]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

/// What a column's numbers count. It prints as a phrase.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub(crate) enum Clock {
    #[strum(to_string = "days since 1970")]
    Days,
    #[strum(to_string = "hours")]
    Hours,
}

/// The days from the start of 1970 to a date of the Gregorian calendar, if there is such a date.
pub(crate) fn days(year: i64, month: i64, day: i64) -> Option<f64> {
    // Counted from March, a year ends with its leap day, and every five months have 153 days.
    let first_of = |month: i64| {
        let (year, month) = if month <= 2 { (year - 1, month + 9) } else { (year, month - 3) };
        365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 719_468
    };
    let is_valid = (1..10_000).contains(&year)
        && (1..=12).contains(&month)
        && (1..=first_of(month + 1) - first_of(month)).contains(&day);
    is_valid.then(|| (first_of(month) + day - 1) as f64)
}

/// The Monday of a week, as ISO 8601 counts them: the first has the fourth of January.
pub(super) fn week(year: i64, week: i64) -> Option<f64> {
    let fourth = days(year, 1, 4).filter(|_| (0..=53).contains(&week))?;
    Some(fourth - weekday(fourth) + 7.0 * (week - 1) as f64)
}

/// From 0 for Monday. 1970 began on a Thursday.
pub(super) fn weekday(days: f64) -> f64 {
    (days.floor() + 3.0).rem_euclid(7.0)
}

pub(super) fn quarter(year: i64, quarter: i64) -> Option<f64> {
    days(year, quarter.checked_mul(3)?.checked_sub(2)?, 1)
}

/// The number of a month, from its name or at least three letters of that, in lower case.
pub(super) fn month(word: &str) -> Option<i64> {
    (1..).zip(MONTHS).find(|(_, month)| word.len() >= 3 && month.starts_with(word)).map(|(number, _)| number)
}

/// The days that whole numbers stand for, if all are of one form: 2024013109, 20240131, 202401 as a month or else a week,
/// 20241 as a quarter, or the seconds or milliseconds since 1970.
pub(super) fn decoded(numbers: &[f64]) -> Option<Vec<f64>> {
    let forms: [fn(i64) -> Option<f64>; 7] = [
        |n| {
            Some(days(year_of(n, 1_000_000)?, n / 10_000 % 100, n / 100 % 100)? + (n % 100) as f64 / 24.0)
                .filter(|_| n % 100 < 24)
        },
        |n| days(year_of(n, 10_000)?, n / 100 % 100, n % 100),
        |n| days(year_of(n, 100)?, n % 100, 1),
        |n| week(year_of(n, 100)?, n % 100),
        |n| quarter(year_of(n, 10)?, n % 10),
        |n| (100_000_000..10_000_000_000).contains(&n).then_some(n as f64 / 86_400.0),
        |n| (100_000_000_000..10_000_000_000_000).contains(&n).then_some(n as f64 / 86_400_000.0),
    ];
    forms.iter().find_map(|form| numbers.iter().map(|&n| form(n as i64).filter(|_| n.fract() == 0.0)).collect())
}

fn year_of(number: i64, unit: i64) -> Option<i64> {
    Some(number / unit).filter(|year| (1700..=2200).contains(year))
}

/// A date, a date with a time, or a time alone.
pub(super) fn parse(text: &str, order: DateOrder) -> Option<(Clock, f64)> {
    let mut text = text.trim().to_lowercase();
    // The date itself says which day of the week it is.
    let first_word = text.split([' ', ',']).next()?;
    if first_word.len() >= 3 && WEEKDAYS.iter().any(|day| day.starts_with(first_word)) {
        text = text[first_word.len()..].trim_start_matches([' ', ',']).to_owned();
    }
    // ISO 8601 may stop at the hour.
    if text.len() == "2024-01-31t12".len() && text.as_bytes()[10] == b't' {
        text += ":00";
    }
    let Some(colon) = text.find(':') else { return Some((Clock::Days, date(&text, order)?)) };
    let (of_date, of_time) = text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let hours = hours(of_time)?;
    match of_date.trim_end_matches([' ', 't', ',']) {
        "" => Some((Clock::Hours, hours)),
        of_date => Some((Clock::Days, date(of_date, order)? + hours / 24.0)),
    }
}

fn date(text: &str, order: DateOrder) -> Option<f64> {
    if text.contains(|c: char| !c.is_ascii_alphanumeric() && !" -/.,".contains(c)) {
        return None;
    }
    let runs = |is_part: fn(&char) -> bool| {
        text.split(|c: char| !is_part(&c)).filter(|run| !run.is_empty()).collect::<Vec<_>>()
    };
    let (numbers, words) = (runs(char::is_ascii_digit), runs(char::is_ascii_alphabetic));
    let number = |digits: &str| digits.parse::<i64>().ok().filter(|_| digits.len() <= 2);
    let year = |digits: &str| match digits.len() {
        2 => number(digits).map(|year| year + if year < CENTURY_TURNS { 2000 } else { 1900 }),
        4 => digits.parse().ok(),
        _ => None,
    };
    let has_one_mark = |mark: char| {
        text.chars().all(|c| c.is_ascii_digit() || c == mark) && text.matches(mark).count() + 1 == numbers.len()
    };
    match (&numbers[..], &words[..]) {
        ([y, q] | [q, y], ["q"]) if y.len() == 4 => quarter(year(y)?, number(q)?),
        ([y, m], ["m"]) if y.len() == 4 => days(year(y)?, number(m)?, 1),
        ([y, w], ["w"]) if y.len() == 4 => week(year(y)?, number(w)?),
        ([y, w, d], ["w"]) if y.len() == 4 => Some(week(year(y)?, number(w)?)? + number(d)? as f64 - 1.0),
        ([y, d], [m]) if y.len() == 4 => days(year(y)?, month(m)?, number(d)?),
        ([d, y], [m]) => days(year(y)?, month(m)?, number(d)?),
        // A spreadsheet writes a month as Jan-24, and a day as 24-Jan.
        ([y], [m]) if y.len() == 4 || text.starts_with(&format!("{m}-")) => days(year(y)?, month(m)?, 1),
        (_, []) if !['-', '/', '.'].into_iter().any(has_one_mark) => None,
        ([y, m], []) if y.len() == 4 && m.len() == 2 && !text.contains('.') => days(year(y)?, number(m)?, 1),
        ([m, y], []) if y.len() == 4 && text.contains('/') => days(year(y)?, number(m)?, 1),
        ([y, d], []) if y.len() == 4 && d.len() == 3 && text.contains('-') => {
            let date = days(year(y)?, 1, 1)? + d.parse::<f64>().ok()? - 1.0;
            (days(year(y)?, 1, 1)?..=days(year(y)?, 12, 31)?).contains(&date).then_some(date)
        }
        ([y, m, d], []) if y.len() == 4 => days(year(y)?, number(m)?, number(d)?),
        // With points, a short form would be a version's number, and the day always comes first.
        ([d, m, y], []) if text.contains('.') => days(year(y)?, number(m)?, number(d)?).filter(|_| text.len() >= 8),
        ([d, m, y], []) if order == DateOrder::DayFirst => days(year(y)?, number(m)?, number(d)?),
        ([m, d, y], []) => days(year(y)?, number(m)?, number(d)?),
        _ => None,
    }
}

/// The hours of a time such as `9:30`, `09:30:05.25z`, `9:30 pm` or `09:30+02:00`, at Greenwich if it has an offset.
/// A zone's name is passed over, since names such as `CST` have several meanings.
fn hours(text: &str) -> Option<f64> {
    let (time, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.".contains(c)).unwrap_or(text.len()));
    let parts: Vec<&str> = time.split(':').collect();
    let mut hours = 0.0;
    for (k, part) in parts.iter().enumerate() {
        let is_sound = parts.len() <= 3 && (k == 0 || part.split('.').next()?.len() == 2);
        hours +=
            part.parse::<f64>().ok().filter(|&value| is_sound && value < [25.0, 60.0, 61.0][k])? / 60f64.powi(k as i32);
    }
    let zone = rest.trim_start().trim_start_matches("utc").trim_start_matches("gmt").trim_end();
    match zone {
        "" | "z" => Some(hours),
        name if (3..=4).contains(&name.len())
            && name.ends_with('t')
            && name.bytes().all(|b| b.is_ascii_alphabetic()) =>
        {
            Some(hours)
        }
        half @ ("am" | "pm") => Some(hours % 12.0 + if half == "pm" { 12.0 } else { 0.0 }),
        offset => {
            let signed: i32 = offset.replace(':', "").parse().ok().filter(|_| offset.starts_with(['+', '-']))?;
            Some(
                hours
                    - if offset.len() <= 3 {
                        f64::from(signed)
                    } else {
                        f64::from(signed / 100) + f64::from(signed % 100) / 60.0
                    },
            )
        }
    }
}
