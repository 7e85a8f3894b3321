//! Schemas, and what each vendor is sent for them.

use super::*;

#[track_caller]
fn check(convert: fn(&Value) -> Value, schema: Value, expected: Value) {
    assert_eq!(convert(&schema), expected);
}

#[test]
fn a_tool_takes_a_plain_object() {
    check(for_tool, json!({"$schema": "x"}), json!({"type": "object", "properties": {}}));
    check(
        for_tool,
        json!({"oneOf": [{"properties": {"a": {"type": "array"}}}]}),
        json!({
            "type": "object", "properties": {"a": {"type": "array", "items": {}}},
        }),
    );
    let defs = json!({"A": {"properties": {"a": {}}}});
    check(
        for_tool,
        json!({"$ref": "#/$defs/A", "$defs": defs}),
        json!({"type": "object", "properties": {"a": {}}, "$defs": defs}),
    );
}

#[test]
fn gemini_gets_unknown_keywords_as_words() {
    check(
        |schema| for_gemini(schema.clone()),
        json!({"properties": {"pattern": {"pattern": "^a"}, "b": {"const": 1}, "c": {"$ref": "#/definitions/C", "title": "C"}}}),
        json!({"properties": {"pattern": {"description": "Matches the regular expression `^a`."}, "b": {"enum": [1]}, "c": {"$ref": "#/$defs/C"}}}),
    );
}

#[test]
fn anthropic_gets_closed_objects_or_nothing() {
    let convert = |schema: &Value| json!(for_anthropic(schema));
    let object = |property| json!({"type": "object", "properties": {"a": property}});
    let mut closed = object(json!({"type": "integer", "description": "At least 1."}));
    closed["additionalProperties"] = false.into();
    check(convert, object(json!({"type": "integer", "minimum": 1})), closed);
    for unfit in
        [json!({}), json!(true), json!({"type": "object"}), json!({"type": "array"}), json!({"$ref": "#"})]
    {
        check(convert, object(unfit), Value::Null);
    }
}

#[test]
fn openai_is_strict_only_about_a_closed_schema() {
    let convert = |schema: &Value| json!(is_strict(schema));
    let object = |required| json!({"type": "object", "properties": {"a": {"type": "string"}}, "required": required, "additionalProperties": false});
    check(convert, object(json!(["a"])), json!(true));
    check(convert, object(json!([])), json!(false));
}

#[test]
fn a_description_is_prose_or_absent_for_every_vendor() {
    let plain = json!({"type": "object", "properties": {}, "additionalProperties": false});
    let mut schema = plain.clone();
    schema["if"] = json!({"anyOf": [{"required": ["a"]}]});
    check(|schema| for_gemini(schema.clone()), schema.clone(), plain.clone());
    check(|schema| json!(for_anthropic(schema)), schema, plain);
    let either =
        json!({"oneOf": [{"required": ["a", "b"]}, {"required": ["c"]}], "not": {"required": ["d"]}});
    check(|schema| for_tool(schema)["description"].clone(), either, json!("Give `a` and `b`, or `c`."));
}
