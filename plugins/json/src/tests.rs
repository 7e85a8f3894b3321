//! Files in, key paths out.

use reigner_sdk::{Loader, Result, Source};

use crate::Json;

fn load(text: &str) -> Result<String> {
    Ok(Json::load(&Source { name: "a.json".to_owned(), ..Source::default() }, text.into())?.text())
}

#[test]
fn comments_and_numbers_that_json_lacks_are_read() {
    let text = "// Mill\n{\"a\" /* rye */: NaN,\n\"b\": [-Infinity,], /* x\ny */\n\"c\": \"http://d/*\",}";
    assert_eq!(load(text).unwrap(), "// Mill\n/* rye */; a: NaN\nb[0]: -Infinity; /* x\ny */\nc: http://d/*");
    assert!(load("/* é */ {\"a\": nope}").unwrap_err().to_string().contains("line 1, column 16"));
    assert!(load("{\"a\": ,\n}").unwrap_err().to_string().contains("line 1, column 7"));
}
