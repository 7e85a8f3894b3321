//! Schema keywords as sentences, for a vendor that refuses the keyword.

use serde_json::Value;

use crate::draft::list;

/// `None` for a keyword that has no short wording, such as a condition.
pub fn sentence(keyword: &str, value: &Value) -> Option<String> {
    let one = || scalar(value);
    Some(match keyword {
        "minimum" => format!("At least {}.", one()?),
        "maximum" => format!("At most {}.", one()?),
        "exclusiveMinimum" => format!("More than {}.", value.as_number()?),
        "exclusiveMaximum" => format!("Less than {}.", value.as_number()?),
        "multipleOf" => format!("A multiple of {}.", one()?),
        "minLength" => format!("At least {} characters.", one()?),
        "maxLength" => format!("At most {} characters.", one()?),
        "minItems" => format!("At least {} items.", one()?),
        "maxItems" => format!("At most {} items.", one()?),
        "uniqueItems" if value == true => "No item is repeated.".to_owned(),
        "pattern" => format!("Matches the regular expression `{}`.", value.as_str()?),
        "format" => format!("In the format {}.", value.as_str()?),
        "default" => format!("The default is {}.", one()?),
        "enum" => {
            format!("One of {}.", list(value).iter().map(scalar).collect::<Option<Vec<_>>>()?.join(", "))
        }
        "anyOf" | "oneOf" => {
            let needs = |branch: &Value| {
                let names: Vec<_> = list(&branch["required"]).iter().filter_map(Value::as_str).collect();
                (!names.is_empty()).then(|| format!("`{}`", names.join("` and `")))
            };
            format!("Give {}.", list(value).iter().map(needs).collect::<Option<Vec<_>>>()?.join(", or "))
        }
        _ => return None,
    })
}

fn scalar(value: &Value) -> Option<String> {
    (!value.is_object() && !value.is_array()).then(|| value.to_string())
}
