//! Values copied from a passage that a hook changed.

use super::*;
use crate::Masks;

#[test]
fn a_hook_may_mask_words_but_not_make_or_rescale_a_figure() {
    let raw = "Jo (id 12-34) earns $500 a week.";
    let session = Session::over([("doc", Content::Original(original(&[raw])))]);
    for (source, shown, holds) in [
        ("doc", "Jo (id <hidden>) earns $500 a week.", true),
        ("other", "Jo (id <hidden>) earns $500 a week.", false),
        ("doc", "Jo (id 12-34) earns $900 a week.", false),
        ("doc", "Jo (id 12-34) earns $500 million a week.", false),
        ("doc", "Jo (id ninety) earns $500 a week.", false),
    ] {
        let mut masks = Masks::default();
        masks.learn(source, &json!(raw), &json!(shown));
        let args = json!({ "source": "doc", "value": shown });
        assert_eq!(
            session.ledger.check_masked(&args, &masks, session.exhibits.first()).is_some(),
            holds,
            "{shown}"
        );
    }
}

#[test]
fn part_of_a_mask_does_not_give_away_part_of_the_secret() {
    let raw = "Jo has id 12-34 today.";
    let session = Session::over([("doc", Content::Original(original(&[raw])))]);
    let mut masks = Masks::default();
    masks.learn("doc", &json!(raw), &json!("Jo has id XX-YY today."));
    for (value, stored) in [("XX", None), ("has id XX", Some(json!("has id XX")))] {
        let args = json!({ "source": "doc", "value": value });
        let checked = session.ledger.check_masked(&args, &masks, session.exhibits.first());
        assert_eq!(checked.map(|checked| checked.into_parts().0.value), stored);
    }
}
