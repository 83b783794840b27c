//! What is read as numbers, labels and gaps, and what is skipped around them.

use npvar::data::Kind;
use npvar::io::{Missing, ReadError, TableReader};
use npvar::{DataTable, Diagnostic, Discover, discover};

use crate::common::{gaussian, share_accepted};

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

fn numbers_and_notes(text: &str) -> (DataTable, Vec<String>) {
    let table = TableReader::new().read(text.as_bytes()).unwrap();
    (DataTable::clone(&table), table.summary().notes)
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
        let table = reader.read_table(file(&["1.5", "2", mark], 30).as_bytes()).unwrap();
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
        assert_eq!(*discover(&table).unwrap(), *discover(&read(&text)).unwrap());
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
        (text.replacen('\n', "\nkg,,m/s\n", 1), vec!["ine 2"]),
        (text.replacen('\n', "\n,,\n", 3), vec!["3 "]),
        (format!("{text}\nSource: the 2020 survey, second wave\n"), vec!["ine 33"]),
        (format!("{text}{sums}\n* provisional,,"), vec!["ine 32", "ine 33"]),
        (format!("{text}Total,70,\n"), vec!["ine 32"]),
    ];
    for (text, notes) in forms {
        let (table, said) = numbers_and_notes(&text);
        assert!(
            table == clean
                && said.len() == notes.len()
                && said.iter().zip(notes).all(|(said, part)| said.contains(part)),
            "{said:?}"
        );
        assert_eq!(numbers_and_notes(&text.replace('\n', "\r\n")).1, said);
    }
    let slip = error(&format!("{text}oops,2,3\n"));
    assert!(matches!(slip, ReadError::NotANumber { .. }), "{slip}");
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
    assert_eq!(table.names()[1], "größe");
}

#[test]
fn one_error_names_every_bad_column() {
    let text = "sex,age,site,note\n".to_owned()
        + &(0..30).map(|k| format!("{},{k},4,n{k}\n", ["f", "m"][k % 2])).collect::<String>();
    let error = TableReader::new().read(text.as_bytes()).unwrap_err();
    assert_eq!(error.bad_columns(), ["sex", "note", "site"]);
    assert!(error.to_string().contains("use discover") && !error.to_string().contains("--"));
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

#[test]
fn a_damaged_table_of_labels_is_refused_or_can_be_written_back() {
    let original = file(&["red", "", "\"a, b\"", "=1"], 40);
    let accepted = share_accepted(original.as_bytes(), |text| {
        let (table, mut written) = (TableReader::new().read_table(text).ok()?, Vec::new());
        table.write_csv(&mut written).unwrap();
        let text = String::from_utf8_lossy(text);
        let intact = text.lines().filter(|line| original.lines().skip(1).any(|other| other == *line)).count();
        assert!(table.nrows() >= intact || !table.summary().notes.is_empty(), "{text}");
        assert!(!String::from_utf8(written).unwrap().contains(",=1"));
        Some(())
    });
    assert!(accepted > 0.01, "{accepted}");
}

#[test]
fn labels_that_look_like_something_else_stay_as_they_are() {
    let kinds: [(&[&str], usize, Kind); 9] = [
        (&["NA", "EU", "AS"], 3, Kind::Labels),
        (&["aa", "Aa", "AA"], 3, Kind::Labels),
        (&["Yes", "No", "Yes", "No", "Yes", "No", "yes"], 2, Kind::Labels),
        (&["250.1", "250.10", "V45"], 3, Kind::Labels),
        (&["caf\u{e9}", "cafe\u{301}", "tea"], 2, Kind::Labels),
        (&["yes", ""], 2, Kind::Labels),
        (&["9", "10", "11", "12", "other"], 5, Kind::Labels),
        (&["None", "1", "2"], 3, Kind::Labels),
        (&["7+", "2", "<2", "3"], 4, Kind::Ordered),
    ];
    for (cells, count, kind) in kinds {
        let table = read(&file(cells, 140));
        let seen = (table.labels("x").map(<[String]>::len), table.kind("x"), table.summary().missing_cells());
        assert_eq!(seen, (Some(count), Some(kind), 0), "{cells:?}");
    }
    assert_eq!(read(&file(&["7+", "2", "<2", "3"], 40)).labels("x").unwrap(), ["<2", "2", "3", "7+"]);
    let plain = TableReader::new().no_default_missing(true).read_table(file(&["NA", "null", "x"], 30).as_bytes());
    assert_eq!(plain.unwrap().labels("x").unwrap().len(), 3);
}

#[test]
fn a_mark_that_may_part_thousands_is_read_rightly_or_asked_about() {
    let rows = |delimiter: &str, cells: [&str; 3]| -> String {
        format!("a{delimiter}x\n")
            + &(0..30).map(|k| format!("{}{delimiter}{}\n", 50 + k * k % 7, cells[k % 3])).collect::<String>()
    };
    for text in [
        rows("\t", ["717", "1.369", "2.050"]),
        rows(";", ["717 €", "1.369 €", "2.050 €"]),
        rows(";", ["717", "1,369", "2,050"]),
    ] {
        match TableReader::new().read_table(text.as_bytes()) {
            Ok(table) => assert_eq!(table.column("x").unwrap()[..3], [717.0, 1369.0, 2050.0]),
            Err(error) => {
                assert!(error.to_string().contains("`decimal`") && error.to_string().contains("369"), "{error}")
            }
        }
    }
    let settled =
        TableReader::new().decimal(npvar::io::Decimal::Comma).read(rows("\t", ["717", "1.369", "2.050"]).as_bytes());
    assert_eq!(settled.unwrap().column("x").unwrap()[1], 1369.0);
}

#[test]
fn a_full_row_is_no_comment() {
    let rows: String = (0..40).map(|k| format!("#{},{k},{}\n", k % 4, k * k % 11)).collect();
    assert_eq!([read(&rows).nrows(), read(&format!("rank,a,b\n{rows}")).nrows()], [40, 40]);
    assert_eq!(read(&file(&["1", "2"], 30).replacen('a', "# of kids", 1)).names()[0], "# of kids");
}

#[test]
fn a_summary_row_is_known_by_its_arithmetic() {
    let rows: String = (0..41).map(|k| format!("{},{k},{}\n", ["part", "total"][k % 2], 2 * k)).collect();
    let summed = read(&format!("kind,a,b\n{rows}Mean,20,40\nSD,11.98,23.96\n"));
    assert_eq!((summed.nrows(), summed.labels("kind").unwrap().len(), summed.summary().notes.len()), (41, 2, 2));
    assert_eq!(read(&format!("kind,a,b\n{rows}total,7,9\n")).nrows(), 42);
}

#[test]
fn dates_and_times_are_numbers() {
    let steps = |cells: &[&str]| {
        let table = read(&file(cells, 30));
        table.column("x").unwrap()[1] - table.column("x").unwrap()[0]
    };
    assert_eq!(steps(&["2024-02-28", "2024-03-01", "2023-01-01"]), 2.0);
    assert_eq!(steps(&["2024-02-28 06:00:00", "2024-02-28T18:00:00Z", "2023-01-01 00:00:00"]), 0.5);
    assert_eq!(
        [steps(&["31/01/2024", "02/02/2024", "05/01/2024"]), steps(&["1/31/2024", "2/2/2024", "5/1/2024"])],
        [2.0; 2]
    );
    let either = file(&["01/02/2024", "03/02/2024", "07/11/2024"], 30);
    assert!(error(&either).to_string().contains("`dates`"));
    let table = TableReader::new().dates(npvar::data::DateOrder::DayFirst).read_table(either.as_bytes()).unwrap();
    assert_eq!(table.column("x").unwrap()[0], 19754.0);
}

#[test]
fn r_sas_and_pandas_are_read_as_they_write() {
    let lines = |line: &dyn Fn(usize) -> String| (0..30).map(line).collect::<String>();
    let of_r = read(
        &("\"x\" \"a\"\n".to_owned()
            + &lines(&|k| format!("\"7.{k}\" {} {k}\n", [r#""5\" nail""#, "\"NA\"", "NA"][k % 3]))),
    );
    assert_eq!(of_r.names(), ["index", "x", "a"]);
    assert_eq!(of_r.summary().missing_cells(), 10);
    assert_eq!(of_r.labels("x").unwrap(), ["5\" nail", "NA"]);
    let indexed = read(
        &(",,a,b\n".to_owned() + &lines(&|k| format!("{},{},{},{}\n", ["p", "q"][k / 15], k % 15, k * k % 7, k % 4))),
    );
    assert_eq!(indexed.names(), ["index", "a", "b"]);
    for mark in [".A", "._", "#NV"] {
        assert_eq!(read(&file(&["1", "2", mark], 30)).summary().missing_cells(), 10, "{mark}");
    }
}

#[test]
fn zeros_far_below_a_measurement_get_a_warning_and_zero_inflation_does_not() {
    let is_suspected = |one_in: usize, value: fn(f64) -> f64| {
        let mut cells: Vec<String> = gaussian(400, 1, 5).iter().map(|&normal| value(normal).to_string()).collect();
        cells.iter_mut().step_by(one_in).for_each(|cell| *cell = "0".into());
        let found = discover(&read(&file(&Vec::from_iter(cells.iter().map(String::as_str)), 400))).unwrap();
        found.diagnostics().iter().any(|warning| matches!(warning, Diagnostic::SuspectedMissingCode { value: 0.0, .. }))
    };
    let blood_pressure = |normal: f64| (72.0 + 12.0 * normal).round();
    assert!(is_suspected(20, blood_pressure));
    assert!(!is_suspected(2, blood_pressure), "half of the rows");
    assert!(!is_suspected(20, |normal| (5.0 + normal).exp()), "spending");
    assert!(!is_suspected(20, |normal| (1.0 + normal).max(0.0)), "a censored value");
    assert!(!is_suspected(20, |normal| if normal < 0.0 { 50.0 } else { 60.0 }), "doses");
}
