use super::*;

const FONTS: &str =
    r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2{\*\panose 0505}Symbol;}{\f2\fcharset128 Mincho;}}";

#[test]
fn a_document_reads_as_word_shows_it() {
    for (body, expected) in [
        (r"caf\'e9 {\f2\'83\\\'83t\'83g} \uc2\u-10179??\u-8704?? {\f1\'b3}4", "café ソフト 😀 ≥4"),
        (r"{\upr{?}{\*\ud{\u937 ?}}}{\*\later no}{\pict\bin2 }}} 10{\up6 3}", "Ω 10^3"),
        (r"in {\deleted 3\par}6 days\par", "in 6 days"),
        (r#"5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt\f1}}g"#, "5 μg"),
        (
            r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}} Paid",
            "☒ Paid",
        ),
        (r"{\field{\*\fldinst FORMDROPDOWN {\*\formfield{\fftype2\ffres1{\*\ffl No}{\*\ffl Yes}}}}}", "Yes"),
        (
            r"{\pntext\f1\'b7\tab}{\*\pn{\pntxtb\'b7}}Rope\par{\listtext o\tab}\ilvl1 Long\par",
            "- Rope\n  - Long",
        ),
        (r"Tide{\super\chftn{\footnote\ftnalt\chftn  Spring.}}", "Tide[^i]\n\n[^i]: Spring."),
        (r"{\mmath{\*\moMath{\mf{\mfPr{\mtype bar}}{\mnum{\mr a}}{\mden{\mr 2}}}}}", "(a)/(2)"),
        (
            r"\trowd\clmgf\cellx900\clmrg\cellx2000\cellx3000\intbl Fee\cell\cell Tax\cell\row
              \trowd\cellx950\cellx2000\cellx3000\intbl\cell\itap2 a\nestcell b\nestcell
              {\*\nesttableprops\trowd\cellx9\cellx99\nestrow}{\nonesttables\par}\itap1\cell 7\cell\row\pard End",
            "| Fee | Tax |\n| --- | --- |\n| a, b | 7 |\n\nEnd",
        ),
    ] {
        let document = read(format!(r"{{\rtf1\ansi{FONTS}{body}}}").as_bytes()).unwrap();
        assert_eq!(document.text(), expected);
        assert_eq!(document.warnings, [""; 0]);
    }
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    assert!(read(br"{\rtf1 Half a").unwrap().warnings[0].contains("cut short"));
    assert!(read(br"{\rtf1{\fonttbl").unwrap_err().to_string().contains("damaged"));
}

#[test]
fn wrapped_html_is_taken_out() {
    let rtf = br"{\rtf1\fromhtml1{\*\htmltag64 <s>}\htmlrtf{\strike\htmlrtf0 caf\'e9\htmlrtf}\par\htmlrtf0{\*\htmltag </s>}}";
    assert_eq!(wrapped_html(rtf).unwrap().as_deref(), Some("<s>café</s>"));
    assert_eq!(wrapped_html(br"{\rtf1 Plain}").unwrap(), None);
}
