//! One table, whether it comes as text, as a sheet or as Parquet.

use std::io::Write;
use std::sync::Arc;

use arrow_array::types::{Decimal256Type, Int8Type, Int64Type};
use arrow_array::*;
use arrow_schema::{Field, Schema};
use npvar::data::{Kind, LeftOut};
use npvar::io::{Decimal, Missing, ReadError, TableReader};
use npvar::{Column, DataTable};
use parquet::arrow::ArrowWriter;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use proptest::prelude::*;

use crate::common::{cases, share_accepted};

const ROWS: usize = 30;
/// The days from the start of a spreadsheet's calendar to 1970.
const SHEET_EPOCH: i32 = 25_569;

fn read(file: impl AsRef<[u8]>) -> DataTable {
    TableReader::new().read_table(file.as_ref()).unwrap()
}

fn lines(header: &str, line: impl Fn(usize) -> String) -> String {
    (0..ROWS).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

/// A value for each row that is no counter.
fn x(row: usize) -> f64 {
    (row * row % 11) as f64 + 0.25
}

fn left_out(table: &DataTable) -> Vec<(String, LeftOut)> {
    table.summary().columns.into_iter().filter_map(|column| Some((column.name, column.left_out?))).collect()
}

fn unit(table: &DataTable, name: &str) -> Option<String> {
    table.summary().columns.into_iter().find(|column| column.name == name)?.unit
}

fn text_cell(text: &str) -> String {
    format!("<c t=\"inlineStr\"><is><t xml:space=\"preserve\">{}</t></is></c>", text.replace('<', "&lt;"))
}

fn number_cell(number: impl std::fmt::Display) -> String {
    format!("<c><v>{number}</v></c>")
}

/// The XML of a sheet, from that of each row's cells.
fn sheet(rows: impl IntoIterator<Item = String>, merged: &[&str]) -> String {
    let rows: String = rows.into_iter().map(|cells| format!("<row>{cells}</row>")).collect();
    let merged: String = merged.iter().map(|range| format!("<mergeCell ref=\"{range}\"/>")).collect();
    format!("<worksheet><sheetData>{rows}</sheetData><mergeCells>{merged}</mergeCells></worksheet>")
}

fn sheet_under(header: &[&str], cells: impl Fn(usize) -> String, merged: &[&str]) -> String {
    let header = header.iter().map(|name| text_cell(name)).collect();
    sheet([header].into_iter().chain((0..ROWS).map(cells)), merged)
}

/// A workbook with these sheets, named `S0`, `S1` and so on. The style 1 is a date's.
fn workbook(sheets: &[String]) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link =
        |id: &str, kind: &str, to: &str| format!("<Relationship Id=\"{id}\" Type=\"{TYPES}/{kind}\" Target=\"{to}\"/>");
    let mut parts = Vec::new();
    let mut listed = String::new();
    let mut links = String::new();
    for (k, xml) in sheets.iter().enumerate() {
        let kind = if xml.starts_with("<chartsheet") { "chartsheet" } else { "worksheet" };
        listed += &format!("<sheet name=\"S{k}\" sheetId=\"{k}\" r:id=\"r{k}\"/>");
        links += &link(&format!("r{k}"), kind, &format!("{kind}s/s{k}.xml"));
        parts.push((format!("xl/{kind}s/s{k}.xml"), xml.clone()));
    }
    let styles = "<styleSheet><cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"14\"/></cellXfs></styleSheet>";
    let root = link("r", "officeDocument", "xl/workbook.xml");
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        ("xl/workbook.xml".into(), format!("<workbook xmlns:r=\"{TYPES}\"><sheets>{listed}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml".into(), styles.into()),
    ]);
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, xml) in parts {
        archive.start_file(name, stored).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A Parquet file in two row groups, with any record of pandas'.
fn parquet(columns: Vec<(&str, ArrayRef)>, of_pandas: Option<&str>) -> Vec<u8> {
    let fields: Vec<_> =
        columns.iter().map(|(name, array)| Field::new(*name, array.data_type().clone(), true)).collect();
    let arrays = columns.into_iter().map(|(_, array)| array).collect();
    let batch = RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays).unwrap();
    let record = of_pandas.map(|record| vec![KeyValue::new("pandas".into(), record.to_owned())]);
    let properties = WriterProperties::builder().set_key_value_metadata(record).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch.slice(0, 7)).unwrap();
    writer.flush().unwrap();
    writer.write(&batch.slice(7, batch.num_rows() - 7)).unwrap();
    writer.into_inner().unwrap()
}

fn x_array() -> (&'static str, ArrayRef) {
    ("x", Arc::new(Float64Array::from_iter_values((0..ROWS).map(x))))
}

/// One column as each format holds it, and as it should be read.
#[derive(Debug, Clone)]
struct Typed {
    texts: Vec<String>,
    sheet_cells: Vec<String>,
    array: ArrayRef,
    expected: Column,
}

fn typed<T: Copy>(
    cells: &[Option<T>],
    text: impl Fn(T) -> String,
    sheet_cell: impl Fn(T) -> String,
    array: impl Array + 'static,
    expected: Column,
) -> Typed {
    let texts = cells.iter().map(|cell| cell.map_or(String::new(), &text)).collect();
    let sheet_cells = cells.iter().map(|cell| cell.map_or("<c/>".into(), &sheet_cell)).collect();
    Typed { texts, sheet_cells, array: Arc::new(array), expected }
}

/// Columns of each type, with missing values.
fn any_column() -> impl Strategy<Value = Typed> {
    fn cells<S: Strategy>(cell: S) -> impl Strategy<Value = Vec<Option<S::Value>>> {
        proptest::collection::vec(proptest::option::weighted(0.9, cell), ROWS)
    }
    let doubles = cells(-1e6..1e6f64).prop_map(|cells| {
        let array = Float64Array::from(cells.clone());
        typed(&cells, |cell| cell.to_string(), number_cell, array, Column::numbers(&cells))
    });
    let singles = cells((-999_999..999_999).prop_map(|digits| digits as f32 / 1000.0)).prop_map(|cells| {
        let expected =
            Column::numbers(cells.iter().map(|cell| cell.map(|cell| cell.to_string().parse::<f64>().unwrap())));
        typed(&cells, |cell| cell.to_string(), number_cell, Float32Array::from(cells.clone()), expected)
    });
    let stored_as_text = cells(any::<u32>()).prop_map(|cells| {
        let array = UInt32Array::from(cells.clone());
        typed(&cells, |cell| cell.to_string(), |cell| text_cell(&cell.to_string()), array, Column::numbers(&cells))
    });
    let cents = cells(-99_999..99_999i32).prop_map(|cells| {
        let amount = |cents: i32| f64::from(cents) / 100.0;
        let wide = cells.iter().map(|cell| cell.map(|cents| i128::from(cents) * 10i128.pow(28)));
        let array = Decimal128Array::from_iter(wide).with_precision_and_scale(38, 30).unwrap();
        let expected = Column::numbers(cells.iter().map(|cell| cell.map(amount)));
        typed(&cells, |cell| format!("{:.2}", amount(cell)), |cell| number_cell(amount(cell)), array, expected)
    });
    let truths = cells(any::<bool>()).prop_map(|cells| {
        let sheet_cell = |cell: bool| format!("<c t=\"b\"><v>{}</v></c>", u8::from(cell));
        typed(&cells, |cell| cell.to_string(), sheet_cell, BooleanArray::from(cells.clone()), Column::numbers(&cells))
    });
    let categories =
        cells(proptest::sample::select(&["Tablet 5 mg", "Tablet 10 mg", "größe", "a, b"][..])).prop_map(|cells| {
            typed(&cells, str::to_owned, text_cell, StringArray::from(cells.clone()), Column::labels(&cells))
        });
    let days_of_january_1970 = cells(0..31i32).prop_map(|cells| {
        let sheet_cell = |day: i32| format!("<c s=\"1\"><v>{}</v></c>", SHEET_EPOCH + day);
        let array = Date32Array::from(cells.clone());
        typed(&cells, |day| format!("1970-01-{:02}", day + 1), sheet_cell, array, Column::dates(&cells))
    });
    prop_oneof![doubles, singles, stored_as_text, cents, truths, categories, days_of_january_1970]
}

fn as_text(names: &[&str], columns: &[Typed], delimiter: u8) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    writer.write_record(names).unwrap();
    for row in 0..ROWS {
        writer.write_record(columns.iter().map(|column| &column.texts[row])).unwrap();
    }
    writer.into_inner().unwrap()
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_float32_is_the_shortest_decimal_that_it_stands_for(single in -1e4..1e4f32) {
        let double = npvar::data::Number::to_f64(&single);
        prop_assert_eq!((double as f32, double.to_string().len()), (single, single.to_string().len()));
    }

    #[test]
    fn a_typed_table_reads_back_from_every_format(mut columns in proptest::collection::vec(any_column(), 1..6)) {
        // One whole column, since text cannot tell a row of missing values from an empty line.
        let whole: Vec<_> = (0..ROWS).map(|row| Some(x(row))).collect();
        let array = Float64Array::from(whole.clone());
        columns.push(typed(&whole, |cell| cell.to_string(), number_cell, array, Column::numbers(&whole)));
        let names = &["dose", "body mass", "c", "d", "e", "f"][..columns.len()];
        let named = || names.iter().copied().zip(&columns);
        let expected = DataTable::from_columns(named().map(|(name, column)| (name, column.expected.clone()))).unwrap();
        let cells = |row: usize| columns.iter().map(|column| &column.sheet_cells[row][..]).collect();
        let files = [
            ("CSV", as_text(names, &columns, b',')),
            ("TSV", as_text(names, &columns, b'\t')),
            ("xlsx", workbook(&[sheet_under(names, cells, &[])])),
            ("Parquet", parquet(named().map(|(name, column)| (name, column.array.clone())).collect(), None)),
        ];
        for (format, file) in files {
            let table = TableReader::new().read_table(&file[..]).map_err(|error| error.to_string());
            let text = String::from_utf8(as_text(names, &columns, b',')).unwrap();
            prop_assert!(table.as_ref() == Ok(&expected), "{format}: {:?}\n{text}", table.map(|table| table.summary()));
            prop_assert_eq!(table.unwrap().summary().columns, expected.summary().columns, "{}", format);
        }
    }
}

#[test]
fn a_tab_or_the_file_s_name_outranks_spaces() {
    let commas = lines("arm,x,y", |row| format!("Tablet {} mg,{},{}", 5 + row % 2 * 5, x(row), x(row + 1)));
    for delimiter in ["\t", ";", "|"] {
        assert_eq!(read(commas.replace(',', delimiter)), read(&commas), "{delimiter:?}");
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("arms.TSV");
    std::fs::write(&path, lines("arm", |row| format!("Tablet {} mg", 5 + row % 2 * 5))).unwrap();
    let table = TableReader::new().read_table_path(path).unwrap();
    assert_eq!(table.labels("arm").unwrap(), ["Tablet 10 mg", "Tablet 5 mg"]);
    assert_eq!(read(lines("a b\t", |row| format!("{} {}\t", x(row), x(row + 1)))).names(), ["a", "b"]);
}

#[test]
fn a_sheet_is_the_csv_that_is_saved_from_it() {
    let smoker = |row: usize| ["yes", "no", "NA"][row % 3];
    let note = |row: usize| if row == 3 { "checked" } else { "" };
    let cells = |row: usize| {
        text_cell(&(20 + row % 4).to_string())
            + &text_cell(smoker(row))
            + &number_cell(x(row))
            + "<c/>"
            + &text_cell(note(row))
    };
    let book = workbook(&["<chartsheet/>".into(), sheet_under(&["age", " smoker ", "x"], cells, &[])]);
    let clean = lines("age,smoker,x", |row| format!("{},{},{}", 20 + row % 4, smoker(row), x(row)));
    let saved = lines("age, smoker ,x,,", |row| format!("{},{},{},,{}", 20 + row % 4, smoker(row), x(row), note(row)));
    for table in [read(book), read(saved + ",,,,below\n")] {
        assert_eq!(table, read(&clean));
        assert!(table.summary().notes.concat().contains("the first on line 5, were skipped as notes"));
    }
}

#[test]
fn a_cell_too_many_is_no_note() {
    let slipped = lines("a,b,", |row| if row == 4 { "1,5,2,".into() } else { format!("{},{},", x(row), x(row + 1)) });
    let unnamed = lines("a,b,", |row| format!("{},{},{}", x(row), x(row + 1), x(row + 2)));
    for file in [slipped, unnamed] {
        assert!(matches!(TableReader::new().read_table(file.as_bytes()), Err(ReadError::Ragged { .. })), "{file}");
    }
}

#[test]
fn a_sheet_s_text_may_have_decimal_commas() {
    let expected = read(lines("a,b", |row| format!("{},{}", x(row), x(row + 1))));
    let with_comma = |row: usize| text_cell(&x(row).to_string().replace('.', ","));
    let mixed = workbook(&[sheet_under(&["a", "b"], |row| with_comma(row) + &number_cell(x(row + 1)), &[])]);
    assert_eq!(TableReader::new().decimal(Decimal::Comma).read_table(&mixed[..]).unwrap(), expected);
    assert_eq!(
        read(workbook(&[sheet_under(&["a", "b"], |row| with_comma(row) + &with_comma(row + 1), &[])])),
        expected
    );
}

#[test]
fn a_cell_that_is_merged_down_its_column_holds_in_each_row() {
    let site = |row: usize| ["north", "south"][row / 15];
    let cells =
        |row: usize| if row.is_multiple_of(15) { text_cell(site(row)) } else { "<c/>".into() } + &number_cell(x(row));
    let top = [text_cell("Trial 4"), String::new(), text_cell("site") + &text_cell("x")];
    let book = workbook(&[sheet(top.into_iter().chain((0..ROWS).map(cells)), &["A1:B1", "A4:A18", "A19:A33"])]);
    assert_eq!(read(book), read(lines("site,x", |row| format!("{},{}", site(row), x(row)))));
}

#[test]
fn a_formula_with_no_value_and_an_empty_sheet_are_named() {
    let cells = |row: usize| {
        number_cell(x(row)) + "<c><f>A2*2</f><v></v></c><c><f>A2</f><v>" + &x(row + 1).to_string() + "</v></c>"
    };
    let book = workbook(&[sheet([], &[]), sheet_under(&["x", "twice", "y"], cells, &[])]);
    let message = |reader: TableReader| reader.read_table(&book[..]).unwrap_err().to_string();
    assert_eq!(message(TableReader::new()), "sheet \"S0\" has no rows of data; choose one of [\"S1\"] with `sheet`");
    let covered = workbook(&[sheet([text_cell("Trial 4")], &[]), sheet([], &[])]);
    assert!(matches!(TableReader::new().read_table(&covered[..]), Err(ReadError::EmptySheet { .. })));
    let second = TableReader::new().sheet("S1");
    assert!(message(second.clone()).starts_with("line 2, column 2 (\"twice\"): the formula has no value"));
    assert_eq!(second.exclude(["twice"]).read_table(&book[..]).unwrap().names(), ["x", "y"]);
}

#[test]
fn each_type_of_parquet_keeps_its_values() {
    type Wide = <Decimal256Type as ArrowPrimitiveType>::Native;
    let rows = || 0..ROWS as i64;
    let scaled = |row: i64| Wide::from_i128((100 * row - 250).into()) * Wide::from_i128(10i128.pow(36));
    let wide = Decimal256Array::from_iter_values(rows().map(scaled)).with_precision_and_scale(76, 38).unwrap();
    let keys = Int8Array::from_iter_values(rows().map(|row| (row % 3) as i8));
    let codes = DictionaryArray::<Int8Type>::new(keys, Arc::new(PrimitiveArray::<Int64Type>::from(vec![7, 20, 3])));
    let zoned = TimestampMillisecondArray::from_iter_values(rows().map(|row| row * 21_600_000)).with_timezone("+09:00");
    let member = Arc::new(Field::new("x", arrow_schema::DataType::Float64, true));
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("wide", Arc::new(wide)),
        ("stay", Arc::new(DurationNanosecondArray::from_iter_values(rows().map(|row| row * 10i64.pow(16))))),
        ("large", Arc::new(UInt64Array::from_iter_values(rows().map(|row| u64::MAX - row as u64 % 2)))),
        ("code", Arc::new(codes)),
        ("at", Arc::new(Time64MicrosecondArray::from_iter_values(rows().map(|row| row * 1_800_000_000)))),
        ("zoned", Arc::new(zoned)),
        ("point", Arc::new(StructArray::from(vec![(member, x_array().1)]))),
    ];
    let expected = DataTable::from_columns([
        ("wide", Column::numbers(rows().map(|row| row as f64 - 2.5))),
        ("stay", Column::numbers(rows().map(|row| row * 10_000_000))),
        ("large", Column::labels(rows().map(|row| (u64::MAX - row as u64 % 2).to_string()))),
        ("code", Column::labels(rows().map(|row| ["7", "20", "3"][row as usize % 3]))),
        ("at", Column::hours(rows().map(|row| row as f64 / 2.0))),
        ("zoned", Column::dates(rows().map(|row| row as f64 / 4.0))),
        ("point.x", Column::numbers((0..ROWS).map(x))),
    ]);
    let (table, expected) = (read(parquet(columns, None)), expected.unwrap());
    assert_eq!((&table, table.summary()), (&expected, expected.summary()));
    assert_eq!((table.kind("code"), left_out(&table)), (Some(Kind::Labels), vec![]));
}

#[test]
fn a_column_of_lists_is_refused_unless_it_is_left_out() {
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>((0..ROWS).map(|_| Some([Some(1), Some(2)])));
    let file = parquet(vec![x_array(), ("tags", Arc::new(lists))], None);
    assert!(TableReader::new().read_table(&file[..]).unwrap_err().to_string().contains("\"tags\""));
    for reader in
        [TableReader::new().exclude(["tags"]), TableReader::new().exclude(["t*"]), TableReader::new().columns(["x*"])]
    {
        assert_eq!(reader.read_table(&file[..]).unwrap().names(), ["x"]);
    }
}

#[test]
fn an_unnamed_index_of_dates_is_the_column_time() {
    let day = |row: usize| (ROWS - 1 - row) as i32;
    let text = lines(",x", |row| format!("1970-01-{:02},{}", day(row) + 1, x(row)));
    let cells = |row: usize| format!("<c s=\"1\"><v>{}</v></c>", SHEET_EPOCH + day(row)) + &number_cell(x(row));
    let index = ("__index_level_0__", Arc::new(Date32Array::from_iter_values((0..ROWS).map(day))) as ArrayRef);
    let expected = [("time", Column::dates((0..ROWS).map(day))), ("x", Column::numbers((0..ROWS).map(x)))];
    let expected = DataTable::from_columns(expected).unwrap();
    for file in [
        text.clone().into_bytes(),
        workbook(&[sheet_under(&["", "x"], cells, &[])]),
        parquet(vec![x_array(), index], None),
    ] {
        let table = read(&file);
        assert_eq!((&table, table.summary()), (&expected, expected.summary()));
        assert_eq!(TableReader::new().exclude(["time"]).read_table(&file[..]).unwrap().names(), ["x"]);
        assert_eq!(TableReader::new().rows_for(&table).read_table(&file[..]).unwrap(), expected);
        assert_eq!(TableReader::new().read(&file[..]).unwrap().names(), ["x"]);
    }
    assert_eq!(read(text.replace(",x", ",time")).names(), ["time_", "time"]);
}

#[test]
fn an_unnamed_index_of_numbers_is_kept_out_of_the_graph_unless_it_counts_the_rows() {
    let year = |row: usize| 2020 - 5 * row as i64;
    let stored = ("__index_level_0__", Arc::new(Int64Array::from_iter_values((0..ROWS).map(year))) as ArrayRef);
    let range = |start: i64, step: i64| {
        let stop = start + step * ROWS as i64;
        let record = format!(
            r#"{{"index_columns":[{{"kind":"range","name":null,"start":{start},"stop":{stop},"step":{step}}}]}}"#
        );
        parquet(vec![x_array()], Some(&record))
    };
    let text = lines(",x", |row| format!("{},{}", year(row), x(row)));
    let total = format!("{text}0,{}\n", (0..ROWS).map(x).sum::<f64>());
    for file in [text.into_bytes(), total.into_bytes(), parquet(vec![x_array(), stored], None), range(2020, -5)] {
        let table = TableReader::new().missing(Missing::Refuse).read_table(&file[..]).unwrap();
        assert_eq!(table.column("index").unwrap(), Vec::from_iter((0..ROWS).map(|row| year(row) as f64)));
        assert_eq!(left_out(&table), [("index".into(), LeftOut::Identifier)]);
        assert_eq!(TableReader::new().read(&file[..]).unwrap().names(), ["x"]);
    }
    let indexed = |name: &dyn Fn(usize) -> String| lines(",x", |row| format!("{},{}", name(row), x(row))).into_bytes();
    for file in [range(0, 1), indexed(&|row| (row + 1).to_string()), indexed(&|row| format!("car {row}"))] {
        assert_eq!(read(file), read(lines("x", |row| x(row).to_string())));
    }
}

#[test]
fn pandas_periods_are_their_first_days() {
    // Period number 2 of each frequency, and its first day.
    for (frequency, first_day) in [("D", 2.0), ("W-SUN", 4.0), ("M", 59.0), ("Q-DEC", 181.0), ("Y-JUN", 546.0)] {
        let record = format!(r#"{{"columns":[{{"field_name":"when","numpy_type":"period[{frequency}]"}}]}}"#);
        let ordinals = Arc::new(Int64Array::from_iter_values(0..ROWS as i64));
        let table = read(parquet(vec![("when", ordinals)], Some(&record)));
        assert_eq!(
            (table.column("when").unwrap()[2], unit(&table, "when")),
            (first_day, Some("days since 1970".into()))
        );
    }
}

#[test]
fn a_damaged_sheet_or_parquet_file_is_refused_or_read() {
    let cells = |row: usize| text_cell(["a", "b"][row % 2]) + &number_cell(x(row));
    let xml = sheet_under(&["site", "x"], cells, &["A2:A3"]);
    let rows_of = |file: &[u8]| TableReader::new().read_table(file).ok().map(|table| table.nrows());
    let of_sheets = share_accepted(xml.as_bytes(), |xml| {
        rows_of(&workbook(&[String::from_utf8_lossy(xml).into_owned()])).map(|rows| assert!(rows <= ROWS + 1))
    });
    assert!(of_sheets > 0.01, "{of_sheets}");

    let sites = Arc::new(DictionaryArray::<Int8Type>::from_iter((0..ROWS).map(|row| ["a", "b"][row % 2])));
    let file = parquet(vec![x_array(), ("site", sites)], None);
    let mut accepted = 0;
    for at in 5..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        accepted += usize::from(rows_of(&damaged).inspect(|&rows| assert_eq!(rows, ROWS, "byte {at}")).is_some());
    }
    assert!(accepted > 0 && accepted < file.len() - 5);
}
