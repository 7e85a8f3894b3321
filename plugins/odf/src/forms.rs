//! What the controls of a form show.

use std::collections::HashMap;

use reigner_blocks::symbols::check_box;
use reigner_package::Element;

/// By id. A control is defined apart from the shape that places it on the page.
pub fn controls(body: &Element) -> HashMap<&str, String> {
    let controls = body.find("form").into_iter().flat_map(|form| &form.children);
    controls.filter_map(|control| Some((control.attr("id")?, shown(control)?))).collect()
}

fn shown(control: &Element) -> Option<String> {
    let label = control.attr("label").unwrap_or_default();
    match control.name() {
        "checkbox" => {
            Some(format!("{} {label}", check_box(control.attr("current-state") == Some("checked"))))
        }
        "radio" => Some(format!("{} {label}", check_box(control.is_set("current-selected")))),
        "listbox" => control
            .all("option")
            .find(|option| option.is_set("current-selected"))?
            .attr("label")
            .map(Into::into),
        "password" | "hidden" => None,
        _ => control.attr("current-value").or(control.attr("label")).map(Into::into),
    }
}

/// A check box or a menu in a document that came from Word.
pub fn field(mark: &Element) -> Option<String> {
    let values = |name: &'static str| {
        mark.all("param")
            .filter(move |param| param.attr("name") == Some(name))
            .filter_map(|param| param.attr("value"))
    };
    if mark.attr("type")?.ends_with("FORMCHECKBOX") {
        return Some(check_box(values("Checkbox_Checked").any(|value| value == "true")).into());
    }
    let chosen = values("Dropdown_Selected").next()?.parse().ok()?;
    values("Dropdown_ListEntry").nth(chosen).map(Into::into)
}
