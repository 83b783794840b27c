//! Tables as people save them, and bad ones.

use std::io::Read;

use npvar::io::{Decimal, Missing, ReadError, TableReader};
use npvar::{Dataset, Error};

use crate::common::{gaussian, share_accepted};

const HEADER: &str = "dose,größe,effect\n";

fn body(rows: usize) -> String {
    gaussian(rows, 3, 1).row_iter().map(|row| format!("{:.4},{:.2},{:.5}\n", row[0], row[1] * 50.0, row[2])).collect()
}

fn clean() -> String {
    HEADER.to_owned() + &body(30)
}

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    clean().lines().enumerate().map(|(i, line)| change(i, line) + "\n").collect()
}

/// The clean file, with this as its line 8.
fn with_line(text: &str) -> String {
    each_line(|i, line| if i == 7 { text } else { line }.to_owned())
}

fn read(file: impl AsRef<[u8]>) -> Result<Dataset, ReadError> {
    TableReader::new().read(file.as_ref())
}

fn message(file: impl AsRef<[u8]>) -> String {
    read(file).unwrap_err().to_string()
}

/// The plainest reader there is.
fn naive(file: &str) -> Dataset {
    let values: Vec<f64> =
        file.lines().skip(1).flat_map(|line| line.split(',')).map(|cell| cell.parse().unwrap()).collect();
    let matrix = npvar::nalgebra::DMatrix::from_row_slice(values.len() / 3, 3, &values);
    Dataset::new(HEADER.trim().split(','), matrix).unwrap()
}

#[test]
fn every_way_of_saving_gives_the_same_table() {
    let quoted = |line: &str| format!("\"{}\"", line.replace(',', "\",\""));
    let texts = [
        ("clean", clean()),
        ("semicolons and decimal commas", clean().replace(',', ";").replace('.', ",")),
        ("quoted decimal commas", each_line(|_, line| quoted(line).replace('.', ","))),
        ("tabs", clean().replace(',', "\t")),
        ("aligned spaces", each_line(|_, line| line.split(',').map(|cell| format!("{cell:>12}")).collect())),
        ("CRLF", clean().replace('\n', "\r\n")),
        ("CR", clean().replace('\n', "\r")),
        ("no last line end", clean().trim_end().to_owned()),
        ("byte-order mark", format!("\u{feff}{}", clean())),
        ("quoted", each_line(|_, line| quoted(line))),
        ("padded", clean().replace(',', " , ")),
        ("quoted and padded", each_line(|_, line| quoted(line).replace(',', ", "))),
        ("title", format!("Trial 4, second site\n\n{}", clean())),
        ("padded title", format!("Trial 4,,\n,,\n{}", clean())),
        ("comments", format!("# made by, say, a script\n# 1,2,3\n{}", clean())),
        ("NumPy's header", format!("# {}", clean())),
        ("Excel's hint", format!("sep=;\n{}", clean().replace(',', ";"))),
        ("empty rows", each_line(|i, line| format!("{line}{}", ["", "\n", "\n,,"][i % 3]))),
        ("trailing separator", each_line(|_, line| format!("{line},"))),
        ("pandas' index", each_line(|i, line| if i == 0 { format!(",{line}") } else { format!("{},{line}", i - 1) })),
        (
            "R's row names",
            each_line(|i, line| if i == 0 { quoted(line) } else { format!("\"{i}\",{line}") }).replace(',', " "),
        ),
    ];
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{}", clean()).encode_utf16().flat_map(bytes).collect();
    let encoded = [("UTF-16LE", utf16(u16::to_le_bytes)), ("UTF-16BE", utf16(u16::to_be_bytes))];
    for (kind, file) in texts.map(|(kind, text)| (kind, text.into_bytes())).into_iter().chain(encoded) {
        assert_eq!(read(file).map_err(|error| error.to_string()), Ok(naive(&clean())), "{kind}");
    }
}

#[test]
fn a_table_without_a_header_keeps_its_first_row() {
    let table = TableReader::new().read(body(30).as_bytes()).unwrap();
    assert!(table.values() == naive(&clean()).values() && table.summary().notes[0].contains("no header"));
}

#[test]
fn an_encoding_that_the_bytes_do_not_give_is_asked_for() {
    let file: Vec<u8> = clean().chars().map(|c| c as u8).collect();
    assert!(message(&file).contains("line 1 is not UTF-8") && message(&file).contains("`encoding`"));
    let table = TableReader::new().encoding("windows-1252".parse().unwrap()).read(&file[..]).unwrap();
    assert_eq!(table, naive(&clean()));
}

#[test]
fn an_ambiguous_file_names_the_option_that_settles_it() {
    let years = format!("2019,2020,2021\n{}", body(30));
    assert!(message(&years).contains("`header`"));
    assert_eq!(TableReader::new().header(true).read(years.as_bytes()).unwrap().names(), ["2019", "2020", "2021"]);
    assert_eq!(TableReader::new().header(false).read(years.as_bytes()).unwrap().nrows(), 31);

    let marks = "a\tb\n".to_owned() + &(100..130).map(|i| format!("1,{i}\t2,{}\n", 999 - i)).collect::<String>();
    assert!(message(&marks).contains("`decimal`"));
    let first = |decimal| TableReader::new().decimal(decimal).read(marks.as_bytes()).unwrap().values()[0];
    assert_eq!([first(Decimal::Comma), first(Decimal::Point)], [1.1, 1100.0]);
}

#[test]
fn columns_are_chosen_by_name() {
    let file = each_line(|i, line| format!("{line},{}", if i == 0 { "day" } else { "Monday" }));
    assert!(message(&file).contains("line 2, column 4") && message(&file).contains("`exclude`"));
    assert_eq!(TableReader::new().exclude(["day"]).read(file.as_bytes()).unwrap(), naive(&clean()));
    assert_eq!(TableReader::new().columns(["effect"]).read(file.as_bytes()).unwrap().names(), ["effect"]);
    assert!(matches!(
        TableReader::new().exclude(["Day"]).read(file.as_bytes()),
        Err(ReadError::Invalid(Error::UnknownName { .. }))
    ));
}

#[test]
fn a_missing_value_is_refused_or_its_row_is_counted() {
    for missing in ["", "NA", "NaN", "?", "#N/A"] {
        for (line, column) in
            [(format!("{missing},1,2"), 1), (format!("1,{missing},2"), 2), (format!("1,2,{missing}"), 3)]
        {
            let (file, place) = (with_line(&line), format!("line 8, column {column}"));
            assert!(message(&file).starts_with(&place) && message(&file).contains("drop-rows"), "{line}");
            let table = TableReader::new().missing(Missing::DropRows).read(file.as_bytes()).unwrap();
            assert_eq!((table.nrows(), table.summary().rows_dropped, table.summary().notes.len()), (29, 1, 1));
        }
    }
}

#[test]
fn a_bad_cell_is_an_error_with_its_line_and_column() {
    let faults = [
        ("1,inf,2", "column 2 (\"größe\"): \"inf\" is not finite"),
        ("1,2,-1e999", "column 3 (\"effect\"): \"-1e999\" is not finite"),
        ("1,2", "column 3 (\"effect\"): expected 3 cells in the row, found 2"),
        ("1,2,3,4", "column 4: expected 3 cells in the row, found 4"),
        ("high,2,3", "column 1 (\"dose\"): \"high\" is not a number"),
        ("1,31/01/2024,3", "column 2 (\"größe\"): \"31/01/2024\" is not a number"),
    ];
    for (line, expected) in faults {
        for file in [with_line(line), with_line(line).replace('\n', "\r\n")] {
            assert!(message(&file).starts_with(&format!("line 8, {expected}")), "{}", message(&file));
        }
    }
    assert!(
        message(clean().replace("effect", "dose"))
            .starts_with("line 1, column 3 (\"dose\"): column 1 has the same name")
    );
    let constant = each_line(|i, line| format!("{line},{}", if i == 0 { "site" } else { "4" }));
    assert!(message(constant).starts_with("column \"site\" has the same value"));
    assert!(message(HEADER.to_owned() + &body(5)).contains("5 rows, and at least 20"));
}

#[test]
fn a_file_of_many_blocks_matches_the_naive_reader_and_keeps_count_of_lines() {
    let file = HEADER.to_owned() + &body(200_000);
    for file in [file.clone(), file.replace('\n', "\r\n")] {
        assert!(read(&file).unwrap() == naive(&file));
        assert!(message(file + "1,x,2\n").starts_with("line 200002, column 2"));
    }
}

#[test]
fn a_number_with_a_tail_is_not_read_in_part() {
    for cell in ["1x", "1e", "1.2.3", "1-2", "infinite"] {
        for (line, column) in [(format!("{cell},1,2"), 1), (format!("1,2,{cell}"), 3)] {
            assert!(message(with_line(&line)).starts_with(&format!("line 8, column {column}")), "{line}");
        }
    }
}

#[test]
fn what_is_not_a_table_is_called_what_it_is() {
    assert!(message(b"PK\x03\x04\x14\x00").contains("workbook"));
    assert!(message(b"\xD0\xCF\x11\xE0\xA1\xB1").contains("workbook"));
    assert!(message(b"\x7FELF\x02\x01\x00\x00").contains("binary file"));
    assert!(["", "\n \n"].iter().all(|file| message(file) == "the file is empty"));
    assert!(message("# nothing\n").contains("0 rows"));
    assert!(TableReader::new().read_path(env!("CARGO_MANIFEST_DIR")).unwrap_err().to_string().contains("a folder"));
}

#[test]
fn input_past_a_limit_is_refused_without_reading_on() {
    let endless = || std::io::repeat(b'1');
    assert!(matches!(TableReader::new().read(endless()), Err(ReadError::LineTooLong { line: 1, .. })));
    let late = HEADER.to_owned() + &body(200_000);
    assert!(matches!(
        TableReader::new().read(late.as_bytes().chain(endless())),
        Err(ReadError::LineTooLong { line: 200_002, .. })
    ));

    let wide =
        (0..25_001).map(|j| format!("c{j},")).collect::<String>() + "\n" + &("1,".repeat(25_001) + "\n").repeat(30);
    assert!(matches!(read(wide), Err(ReadError::Invalid(Error::TooLarge { what: "columns", .. }))));
}

#[test]
fn a_damaged_table_is_refused_or_loses_no_row_in_silence() {
    let original = body(30);
    let accepted = share_accepted(clean().as_bytes(), |file| {
        let table = TableReader::new().missing(Missing::DropRows).read(file).ok()?;
        assert!(table.values().iter().all(|value| value.is_finite()));
        let text = String::from_utf8_lossy(file);
        let intact = text.lines().filter(|line| original.lines().any(|other| other == *line)).count();
        assert!(table.nrows() >= intact || !table.summary().notes.is_empty(), "{text}");
        Some(())
    });
    assert!(accepted > 0.01, "{accepted}");
}
