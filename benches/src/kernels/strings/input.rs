//! Columns of strings as engines meet them.

use std::sync::{Arc, LazyLock};

use farro_kernels::arrow::array::{Array, ArrayRef, BooleanArray, DictionaryArray, Int32Array, StringArray};
use farro_kernels::arrow::buffer::NullBuffer;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::arrow::select::filter::filter;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::kernels::ROWS;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// Like `KX-4071`: 3 to 10 bytes.
    Codes,
    /// Two or three words. A tenth have an accent.
    Names,
    /// The same, with spaces after most and before some, as fixed-width fields have.
    PaddedNames,
    /// Some 70 bytes of ASCII.
    Urls,
    /// Some 130 bytes of ASCII.
    Logs,
    /// Some 80 bytes of Cyrillic.
    Titles,
    Integers,
    /// Of 19 digits.
    Ids,
    Prices,
    /// In their shortest form, which mostly has 16 or 17 digits.
    Doubles,
    Dates,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Offsets,
    Views,
    /// Views of a fifth of the strings in their buffers, as a filter leaves them.
    FilteredViews,
    /// Keys into an eighth as many strings.
    Dictionary,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub content: Content,
    pub layout: Layout,
    pub rows: usize,
    pub nullable: bool,
}

impl Content {
    pub fn offsets(self) -> Shape {
        Shape { content: self, layout: Layout::Offsets, rows: ROWS, nullable: false }
    }

    pub fn views(self) -> Shape {
        self.offsets().laid_out(Layout::Views)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Codes => "codes",
            Self::Names => "names",
            Self::PaddedNames => "padded names",
            Self::Urls => "URLs",
            Self::Logs => "logs",
            Self::Titles => "Cyrillic",
            Self::Integers => "integers",
            Self::Ids => "ids",
            Self::Prices => "prices",
            Self::Doubles => "doubles",
            Self::Dates => "dates",
        }
    }

    fn string(self, rng: &mut StdRng) -> String {
        const FIRST: &str =
            "Anna James Maria Wei Mohammed Olga John Priya Kenji Sofia Christopher Liam Fatima Noah Mia";
        const LAST: &str = "Smith Johnson Garcia Li Kowalski Anderson Nguyen Okafor Brown Fernandez Kim Patel Ivanov";
        const ACCENTED: &str = "Müller José Søren Çelik Dvořák Nuñez Lefèvre Åberg Strauß Gonçalves";
        const HOSTS: &str = "www.google.com example.org shop.example.com news.site.net m.video.tv en.wikipedia.org \
            cdn.static-files.io www.auto.ru forum.games.net mail.company.com maps.city.gov blog.dev www.weather.info";
        const WORDS: &str = "search item catalog user profile images article category checkout cart index view api v2 \
            products page order session request cache worker query special pending account Settings Report";
        const RUSSIAN: &str = "Купить новости погода Москва сегодня онлайн смотреть фильм цена отзывы авто квартира \
            работа игры для в на и бесплатно Россия скачать магазин фото карта";
        static LISTS: LazyLock<[Vec<&str>; 6]> =
            LazyLock::new(|| [FIRST, LAST, ACCENTED, HOSTS, WORDS, RUSSIAN].map(|list| list.split(' ').collect()));
        let mut pick = |list: usize| *LISTS[list].choose(rng).expect("there are words");
        let [first, last, accented, host] = [0, 1, 2, 3].map(&mut pick);
        let words = [if self == Self::Titles { 5 } else { 4 }; 14].map(pick);
        let digits = rng.random_range(1..10);
        let number = rng.random_range(0..10_i64.pow(digits));
        match self {
            Self::Codes => {
                let letters = String::from_iter((0..2).map(|_| rng.random_range('A'..='Z')));
                format!("{letters}-{}", number % 10_000_000)
            }
            Self::Names => match rng.random_range(0..10) {
                0 => format!("{first} {accented}"),
                1 => format!("{first} {}. {last}", rng.random_range('A'..='Z')),
                _ => format!("{first} {last}"),
            },
            Self::PaddedNames => {
                format!("{}{:20}", if rng.random_bool(0.2) { " " } else { "" }, Self::Names.string(rng))
            }
            Self::Urls => {
                let (scheme, path) =
                    (["http", "https"][rng.random_range(0..2)], words[..rng.random_range(1..9)].join("/"));
                format!("{scheme}://{host}/{path}{}", [".html", "/", &format!("?id={number}")][rng.random_range(0..3)])
            }
            Self::Logs => {
                let level = ["ERROR", "WARN", "DEBUG", "DEBUG"].get(rng.random_range(0..20)).unwrap_or(&"INFO");
                let (time, message) = (rng.random_range(10..60), words[..rng.random_range(4..15)].join(" "));
                format!("2024-03-17T09:{time}:07.{:03}Z {level} [{host}] {message} took={number}us", number % 1000)
            }
            Self::Titles => words[..rng.random_range(3..11)].join(" "),
            Self::Integers => (number * if rng.random_bool(0.1) { -1 } else { 1 }).to_string(),
            Self::Ids => rng.random_range(1_000_000_000_000_000_000..i64::MAX).to_string(),
            Self::Prices => format!("{}.{:02}", number % 100_000, rng.random_range(0..100)),
            Self::Doubles => (1000.0 * rng.random::<f64>()).to_string(),
            Self::Dates => {
                format!(
                    "{}-{:02}-{:02}",
                    rng.random_range(1990..2030),
                    rng.random_range(1..13),
                    rng.random_range(1..29)
                )
            }
        }
    }
}

impl Shape {
    pub fn laid_out(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    pub fn rows(self, rows: usize) -> Self {
        Self { rows, ..self }
    }

    pub fn nullable(self) -> Self {
        Self { nullable: true, ..self }
    }

    /// The type of its strings.
    pub fn data_type(self) -> DataType {
        if matches!(self.layout, Layout::Offsets | Layout::Dictionary) { DataType::Utf8 } else { DataType::Utf8View }
    }

    /// The full name of a case on it.
    pub fn name(self, case: &str) -> String {
        let layout = match self.layout {
            Layout::Offsets => "",
            Layout::Views => " views",
            Layout::FilteredViews => " filtered views",
            Layout::Dictionary => " dictionary",
        };
        format!("{case}, {}{layout}{}", self.content.name(), suffix(self.rows, self.nullable))
    }

    /// Batches that take turns, with so many rows in all that the branch predictor cannot learn them.
    pub fn batches(self) -> Vec<ArrayRef> {
        let rng = &mut StdRng::seed_from_u64(1);
        (0..batch_count(self.rows)).map(|_| self.batch(rng)).collect()
    }

    fn batch(self, rng: &mut StdRng) -> ArrayRef {
        let rows = match self.layout {
            Layout::FilteredViews => 5 * self.rows,
            Layout::Dictionary => self.rows / 8,
            _ => self.rows,
        };
        let string = |_| (!self.nullable || rng.random_bool(0.9)).then(|| self.content.string(rng));
        let strings = cast(&StringArray::from_iter((0..rows).map(string)), &self.data_type()).expect("layouts convert");
        match self.layout {
            Layout::FilteredViews => {
                let kept = BooleanArray::from_iter((0..rows).map(|row| Some(row % 5 == 0)));
                filter(&strings, &kept).expect("views can be filtered")
            }
            Layout::Dictionary => {
                let keys =
                    Int32Array::from_iter_values((0..self.rows).map(|_| rng.random_range(0..strings.len() as i32)));
                Arc::new(DictionaryArray::new(keys, strings))
            }
            _ => strings,
        }
    }
}

pub fn batch_count(rows: usize) -> usize {
    (4 * ROWS).div_ceil(rows)
}

pub fn nulls(rows: usize, nullable: bool, rng: &mut StdRng) -> Option<NullBuffer> {
    nullable.then(|| (0..rows).map(|_| rng.random_bool(0.9)).collect())
}

pub fn suffix(rows: usize, nullable: bool) -> String {
    let size = if rows == ROWS { String::new() } else { format!(", {rows} rows") };
    format!("{}{size}", if nullable { ", nulls" } else { "" })
}
