//! The ways in which a list counts.

const ROMAN: [&str; 13] = ["m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"];
const ROMAN_VALUES: [usize; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];

/// `number` in a `format` as Word names it. Any other format, or a number that it cannot write, gives digits.
pub fn write(number: usize, format: &str) -> String {
    match (format, number) {
        ("none", _) => String::new(),
        ("decimalZero", _) => format!("{number:02}"),
        ("lowerLetter", 1..=780) => letters(number, "abcdefghijklmnopqrstuvwxyz"),
        ("upperLetter", _) => write(number, "lowerLetter").to_uppercase(),
        ("russianLower", 1..=780) => letters(number, "абвгдежзиклмнопрстуфхцчшщыэюя"),
        ("russianUpper", _) => write(number, "russianLower").to_uppercase(),
        ("decimalEnclosedCircle" | "decimalEnclosedCircleChinese", 1..=20) => {
            letters(number, "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳")
        }
        ("lowerRoman", 1..=3999) => roman(number),
        ("upperRoman", _) => write(number, "lowerRoman").to_uppercase(),
        ("ordinal", _) => {
            let last = if number % 100 / 10 == 1 { 0 } else { number % 10 };
            format!("{number}{}", ["th", "st", "nd", "rd"].get(last).unwrap_or(&"th"))
        }
        (
            "chineseCounting" | "chineseCountingThousand" | "japaneseCounting" | "taiwaneseCountingThousand",
            1..=99,
        ) => {
            let digit = |at: usize| ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"][at];
            let tens = if number < 20 { "" } else { digit(number / 10) };
            [tens, if number < 10 { "" } else { "十" }, digit(number % 10)].concat()
        }
        _ => number.to_string(),
    }
}

/// After z come aa, bb and so on.
fn letters(number: usize, alphabet: &str) -> String {
    let alphabet: Vec<char> = alphabet.chars().collect();
    alphabet[(number - 1) % alphabet.len()].to_string().repeat(number.div_ceil(alphabet.len()))
}

fn roman(mut number: usize) -> String {
    let mut text = String::new();
    for (sign, value) in ROMAN.into_iter().zip(ROMAN_VALUES) {
        text += &sign.repeat(number / value);
        number %= value;
    }
    text
}
