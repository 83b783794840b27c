//! What is read as numbers, labels and gaps, and what is skipped around them.

use npvar::io::{Missing, Note, ReadError, TableReader};
use npvar::{DataTable, Diagnostic, Discover, Kind, discover};
use proptest::prelude::*;

use crate::common::{cases, damaged, gaussian};

/// A file whose column `x` cycles through these cells, between two columns of numbers.
fn file(cells: &[&str], rows: usize) -> String {
    let noise = gaussian(rows, 2, 1);
    let line = |row: usize| {
        format!("{:.3},{},{:.3}\n", 5.0 + noise[(row, 0)], cells[row % cells.len()], 9.0 + noise[(row, 1)])
    };
    "a,x,b\n".to_owned() + &(0..rows).map(line).collect::<String>()
}

fn read(text: &str) -> DataTable {
    TableReader::new().read_table(text.as_bytes()).unwrap()
}

fn error(text: &str) -> ReadError {
    TableReader::new().read_table(text.as_bytes()).unwrap_err()
}

fn numbers_and_notes(text: &str) -> (DataTable, Vec<Note>) {
    let table = TableReader::new().read(text.as_bytes()).unwrap();
    ((&table.data).into(), table.notes)
}

#[test]
fn marked_numbers_are_numbers() {
    let kinds: [([&str; 3], [f64; 3]); 4] = [
        (["TRUE", "false", "True"], [1.0, 0.0, 1.0]),
        (["12.5%", "-3 %", "0%"], [12.5, -3.0, 0.0]),
        (["\"$1,200\"", "-$3.50", "($7)"], [1200.0, -3.5, -7.0]),
        (["€3", "€4.25", "€ 5"], [3.0, 4.25, 5.0]),
    ];
    for (cells, values) in kinds {
        assert_eq!(numbers_and_notes(&file(&cells, 30)).0.column("x").unwrap()[..3], values);
    }
    for cells in [["5%", "6%", "0.07"], ["$5", "$6", "€7"]] {
        assert!(
            matches!(error(&file(&cells, 30)), ReadError::NotANumber { place, .. } if (place.line, place.column) == (4, 2))
        );
    }
}

#[test]
fn each_mark_of_a_missing_value_is_a_gap() {
    for mark in ["", "NA", "*", ".", ".a", ".z", "#NULL!", "#DIV/0!", "#VALUE!", "None", "-999.0", "refused"] {
        let reader = TableReader::new().missing_code("-999").missing_code("Refused");
        let table = reader.read_table(file(&["1", "2", mark], 30).as_bytes()).unwrap();
        assert_eq!((table.kind("x"), table.summary().missing_cells()), (Some(Kind::Number), 10), "{mark}");
    }
    let labels = read(&file(&["Mild", "None", "NA", " mild", "", "Mild"], 60));
    assert_eq!(
        (labels.labels("x").unwrap(), labels.summary().missing_cells()),
        (&["Mild", "None"].map(String::from)[..], 20)
    );
}

#[test]
fn a_few_words_among_numbers_are_an_error_and_never_labels() {
    let noisy: Vec<String> = (0..40).map(|k| format!("{k}.5")).collect();
    let with = |odd: &'static str, every: usize| -> Vec<&str> {
        (1..).zip(&noisy).map(|(k, cell)| if k % every == 0 { odd } else { cell }).collect()
    };
    for (cells, line) in [(with("\"12,5o\"", 30), 31), (with("<0.01", 2), 3)] {
        assert!(
            matches!(error(&file(&cells, 400)), ReadError::NotANumber { place, .. } if (place.line, place.column) == (line, 2))
        );
    }
    assert_eq!(read(&file(&["1", "2", "3+"], 30)).labels("x").unwrap(), ["1", "2", "3+"]);
}

#[test]
fn numbers_in_an_unread_notation_are_an_error_and_never_labels() {
    for form in ["N mm", "(N)", "N-"] {
        let cells: Vec<String> = (0..30).map(|k| form.replace('N', &format!("{k}.5"))).collect();
        let text = file(&cells.iter().map(String::as_str).collect::<Vec<_>>(), 90);
        assert!(matches!(error(&text), ReadError::NotANumber { .. }), "{form}");
    }
    assert_eq!(read(&file(&["5 mg", "10 mg", "20 mg"], 90)).labels("x").unwrap().len(), 3);
}

#[test]
fn labels_may_begin_below_the_rows_that_are_looked_at() {
    let cells = [vec![""; 300], ["yes", "no"].repeat(40_000)].concat();
    let table = read(&file(&cells, cells.len()));
    assert_eq!(
        (table.labels("x").unwrap().len(), table.column("x").unwrap()[80_299], table.line_of(80_299)),
        (2, 0.0, Some(80_301))
    );
}

#[test]
fn a_table_of_labels_alone_keeps_its_header_and_all_its_rows() {
    let row = |k: usize| {
        format!("{},room {},{}\n", ["smoker", "never"][k % 2], k % 3, ["north", "", "south east"][k * k % 7 % 3])
    };
    let rows: String = (0..300).map(row).collect();
    let clean = read(&format!("smoker,room,region\n{rows}"));
    assert_eq!((clean.nrows(), clean.names()), (300, &["smoker", "room", "region"].map(String::from)[..]));
    for text in [
        format!("A survey\n\nsmoker,room,region\n{rows}"),
        format!("smoker,room,region\n{rows}").replace(',', ";").replace('\n', "\n\n"),
    ] {
        assert_eq!(read(&text), clean);
    }
    assert_eq!(read(&rows).nrows(), 300);
}

#[test]
fn the_user_may_say_that_numbers_are_labels_or_that_labels_are_ordered() {
    let coded = TableReader::new().categorical(["x"]).read_table(file(&["01", "2", "3"], 30).as_bytes()).unwrap();
    assert_eq!((coded.kind("x"), &coded.labels("x").unwrap()[0][..]), (Some(Kind::Labels), "01"));
    let ordinal =
        |cells: &[&str]| TableReader::new().ordinal("x", ["low", "mid", "high"]).read_table(file(cells, 30).as_bytes());
    assert_eq!(ordinal(&["High", "low", "mid"]).unwrap().column("x").unwrap()[..3], [2.0, 0.0, 1.0]);
    assert!(matches!(ordinal(&["low", "huge"]), Err(ReadError::UnknownLevel { place, .. }) if place.line == 3));
}

#[test]
fn a_table_with_no_gaps_is_the_same_under_every_policy() {
    let text = file(&["red", "green", "None"], 90);
    for missing in [Missing::Use, Missing::Refuse, Missing::DropRows] {
        let table = TableReader::new().missing(missing).read_table(text.as_bytes()).unwrap();
        assert_eq!(discover(&table).unwrap(), discover(&read(&text)).unwrap());
    }
    let with_gaps =
        |missing| TableReader::new().missing(missing).read_table(file(&["red", "green", ""], 90).as_bytes());
    assert!(matches!(with_gaps(Missing::Refuse), Err(ReadError::MissingValue { place, .. }) if place.line == 4));
    assert_eq!(with_gaps(Missing::DropRows).unwrap().summary().rows_dropped, 30);
}

#[test]
fn units_footnotes_totals_and_empty_rows_are_skipped_with_a_note() {
    let text = file(&["1", "2", "4"], 30);
    let clean = read(&text);
    let sums = ["a", "x", "b"].map(|name| format!("{:.2}", clean.column(name).unwrap().iter().sum::<f64>())).join(",");
    let forms = [
        (text.replacen('\n', "\nkg,,m/s\n", 1), vec![Note::UnitsSkipped { line: 2 }]),
        (text.replacen('\n', "\n,,\n", 3), vec![Note::EmptyRows { count: 3 }]),
        (format!("{text}\nSource: the 2020 survey, second wave\n"), vec![Note::FootnoteSkipped { line: 33 }]),
        (
            format!("{text}{sums}\n* provisional,,"),
            vec![Note::TotalsSkipped { line: 32 }, Note::FootnoteSkipped { line: 33 }],
        ),
        (format!("{text}Total,70,\n"), vec![Note::TotalsSkipped { line: 32 }]),
    ];
    for (text, notes) in forms {
        assert_eq!(numbers_and_notes(&text), (clean.clone(), notes.clone()));
        assert_eq!(numbers_and_notes(&text.replace('\n', "\r\n")).1, notes);
    }
    assert!(matches!(error(&format!("{text}oops,2,3\n")), ReadError::NotANumber { .. }));
    assert!(matches!(error(&format!("{text}1,2\n")), ReadError::Ragged { .. }));
}

#[test]
fn a_quote_that_is_never_closed_is_an_error_even_in_an_excluded_column() {
    for (rows, quotes) in [(60, 1), (60, 2), (150_000, 1)] {
        let mut cells = vec!["fine"; rows];
        (0..quotes).for_each(|k| cells[40 + 5 * k] = "\"open");
        let read = TableReader::new().exclude(["x"]).read(file(&cells, rows).as_bytes());
        assert!(matches!(read, Err(ReadError::UnclosedQuote { line: 42 })), "{read:?}");
    }
    assert!(matches!(error(&file(&["1", "2"], 30).replacen('x', "\"x", 1)), ReadError::UnclosedQuote { line: 1 }));
    assert_eq!(read(&file(&["\"two\nlines\"", "5\" nail", "\"a \"\"b\"\"\""], 30)).labels("x").unwrap().len(), 3);
}

#[test]
fn a_byte_order_mark_wins_over_the_encoding() {
    let text = format!("\u{feff}{}", file(&["1", "2"], 30).replacen('x', "größe", 1));
    let table = TableReader::new().encoding("windows-1252".parse().unwrap()).read(text.as_bytes()).unwrap();
    assert_eq!(table.data.names()[1], "größe");
}

#[test]
fn one_error_names_every_bad_column() {
    let text = "sex,age,site,note\n".to_owned()
        + &(0..30).map(|k| format!("{},{k},4,n{k}\n", ["f", "m"][k % 2])).collect::<String>();
    let error = TableReader::new().read(text.as_bytes()).unwrap_err();
    assert_eq!(error.bad_columns(), ["sex", "note", "site"]);
    assert!(error.to_string().contains("`discover`") && !error.to_string().contains("--"));
    assert!(TableReader::new().exclude(error.bad_columns()).read(text.as_bytes()).is_ok());
}

#[test]
fn warnings_name_a_code_for_no_answer_and_the_file_s_own_lines() {
    let found = discover(&read(&file(&["1", "2", "3", "4", "5", "-999", "2"], 210))).unwrap();
    assert!(
        found
            .diagnostics()
            .iter()
            .any(|warning| matches!(warning, Diagnostic::SuspectedMissingCode { value: -999.0, count: 30, .. }))
    );

    let mut cells: Vec<String> = gaussian(200, 1, 5).iter().map(f64::to_string).collect();
    (100..116).for_each(|row| cells[row] = format!("{}e4", 200 - row));
    cells[3].clear();
    let text = file(&cells.iter().map(String::as_str).collect::<Vec<_>>(), 200);
    let found = Discover::new()
        .fit(&TableReader::new().missing(Missing::DropRows).read_table(text.as_bytes()).unwrap())
        .unwrap();
    let warning = found
        .diagnostics()
        .iter()
        .find(|warning| matches!(warning, Diagnostic::OutliersSetAside { .. }))
        .unwrap()
        .to_string();
    assert!(warning.starts_with("16 rows have") && warning.contains("9 were set aside (line 102, 103,"), "{warning}");
}

proptest! {
    #![proptest_config(cases(1000))]

    #[test]
    fn a_damaged_table_of_labels_is_refused_or_can_be_written_back(text in damaged(file(&["red", "", "\"a, b\"", "=1"], 40).into())) {
        if let Ok(table) = TableReader::new().read_table(&text[..]) {
            let mut written = Vec::new();
            table.write_csv(&mut written)?;
            prop_assert!(table.nrows() >= 30 || !table.summary().notes.is_empty(), "{}", String::from_utf8_lossy(&text));
            prop_assert!(!String::from_utf8(written)?.contains(",=1"));
        }
    }
}
