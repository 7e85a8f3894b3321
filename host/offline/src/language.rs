//! The little that the offline answerer knows about languages. None of it belongs to a trade or a subject.

use frostem::Algorithm;

/// Word lists are lower-case and separated by white space.
pub struct Language {
    pub stemmer: Algorithm,
    /// Words that carry grammar and no subject.
    pub function_words: &'static str,
    /// Words that make a question one about a quantity or a time.
    pub asks_figure: &'static str,
}

pub const ENGLISH: &Language = &LANGUAGES[0];

pub const LANGUAGES: &[Language] = &[
    Language {
        stemmer: Algorithm::English,
        function_words: "a about according across after again against all also am among an and another any anyone \
            anything are aren as at be been before being between both but by can cannot could d did didn do does \
            doesn doing don during each either else ever every for from had has have having he her here hers him \
            his how i if in into is isn it its just ll m many may me might mine more much must my no nor not \
            of off on onto or other our ours out over per please re s shall she should so some someone something \
            still such t than that the their them then there these they this those through to too under until up \
            upon us ve very via was wasn we were what whats when where whether which while who whom whose why will \
            with within without would you your yours",
        asks_figure: "when",
    },
    Language {
        stemmer: Algorithm::German,
        function_words: "aber als am an auch auf aus bei bis das dass dem den der des die durch ein eine einem einen \
            einer eines er es für gab gibt haben hat hatte hatten ich ihr ihre im in ist kann können lange man mein \
            meine mit muss nach nicht oder sein seine sich sie sind über um und viel viele vom von vor wann war \
            waren warum was welche welchem welchen welcher welches wem wen wenn wer werden wie wir wird wo wurde \
            wurden zu zum zur",
        asks_figure: "lange viel viele wann",
    },
    Language {
        stemmer: Algorithm::French,
        function_words: "a à au aux avec ce ces cette combien comment d dans de des du elle en est et était été il \
            ils je l la le les ma mes mon ne nous on ont ou où par pas peut pour pourquoi qu quand que quel quelle \
            quelles quels qui quoi sa se ses son sont sur t un une vous y",
        asks_figure: "combien quand",
    },
    Language {
        stemmer: Algorithm::Spanish,
        function_words: "a al como cómo con cuál cuáles cuándo cuánta cuántas cuánto cuántos de del dónde el en era \
            es está fue ha hay la las lo los mi no o para por puede puedo que qué quién se son su sus tiene un una y",
        asks_figure: "cuándo cuánta cuántas cuánto cuántos",
    },
    Language {
        stemmer: Algorithm::Italian,
        function_words: "a al alla che chi come con cosa da dei del della di dove e è gli ha i il in l la le lo nel \
            non per perché qual quale quali quando quanta quante quanti quanto si sono un una",
        asks_figure: "quando quanta quante quanti quanto",
    },
    Language {
        stemmer: Algorithm::Portuguese,
        function_words: "a ao as com como da das de do dos e é em foi na não no o onde os para por quais qual quando \
            quantas quanto quantos que quem são se tem um uma",
        asks_figure: "quando quantas quanto quantos",
    },
    Language {
        stemmer: Algorithm::Dutch,
        function_words: "aan bij dat de die een en er heeft het hoe hoeveel ik in is kan met mijn niet of op te van \
            voor waar waarom wanneer was wat welk welke werd wie wordt zijn",
        asks_figure: "hoeveel wanneer",
    },
    Language {
        stemmer: Algorithm::Russian,
        function_words: "а был была были было в во где для до за и из или к как какая какие каков какова какое \
            какой каком когда кто ли мне можно на не о от по почему при с сколько у чем что это я",
        asks_figure: "когда сколько",
    },
    Language {
        stemmer: Algorithm::Arabic,
        function_words: "أن أو أي أين إلى التي الذي الذين بعد بين تم عدد على عن في قبل كان كانت كم كيف لماذا ما \
            ماذا متى مع من هذا هذه هل هو هي و",
        asks_figure: "كم متى",
    },
];

/// Function words of Chinese, Japanese, Korean and Thai. They are cut out of a question in this order.
pub const UNSPACED_FUNCTION_WORDS: &str = "什么时候 为什么 是什么 什么 什麼 多少 多久 多长 何时 哪一 哪个 哪些 哪里 如何 怎么 怎样 \
    请问 是否 可以 哪 谁 誰 几 吗 嗎 呢 的 是 了 在 有 何 얼마나 얼마 무엇 언제 어디 누구 어떻게 입니까 인가요 몇 \
    เมื่อไหร่ เมื่อไร เมื่อใด เท่าไหร่ เท่าไร เท่าใด อย่างไร ที่ไหน อะไร ทำไม หรือไม่ ใคร ไหม ไหน กี่ คือ ใด ของ เป็น ที่";

pub const UNSPACED_ASKS_FIGURE: &str = "多少 多久 多长 几 何时 什么时候 哪一年 いくら いくつ いつ 何日 何年 얼마 언제 몇 เท่าไ เท่าใด กี่ เมื่อไ เมื่อใด";

/// English words that questions are phrased with, and that an answer need not repeat.
pub const LIGHT_WORDS: &str = "able actually allow amount apply approximately available become call come consider \
    currently describe detail doc document exactly example exist explain find get give go going got happen \
    include info information kind know let like list look made main make mean mention most name need new number occur \
    offer often ok okay one option people person place policy possible provide put really receive refer require \
    rule said say see set show sort summarize summarise support take taken tell term thing time took total try type \
    typically use usually want way work year";

/// Everyday English words that stand for one another, and forms that the stemmer does not join.
pub const RELATED_WORDS: &[&str] = &[
    PRICE_WORDS,
    "pay paid payment",
    "buy bought purchase",
    "sell sold sale",
    "begin began begun start",
    "end finish expire",
    "keep kept retain retention store",
    "delete deletion remove erase",
    "limit maximum max cap",
    "employee staff worker",
    "contact reach email",
    "day daily",
    "year yearly annual",
    "phone telephone",
    "big large size",
    "largest biggest",
    "weigh weight heavy",
    "high height tall",
    "long length",
    "wide width",
    "fast speed",
    "fly flew flown flight",
    "build built",
    "write wrote written author",
    "win won winner",
    "lose lost loss",
    "die died death",
    "born birth",
    "lead led leader",
    "choose chose chosen",
    "send sent",
    "spend spent",
    "hold held",
    "grow grew growth",
    "child children",
    "woman women",
    "man men",
];

/// A figure answers these, and seldom has the word beside it.
pub const BOUND_WORDS: &str = "limit maximum minimum max cap deadline duration period";

/// A sum of money answers these, even with none of them beside it.
pub const PRICE_WORDS: &str = "cost price fee charge expensive";

/// Words that only link the others of a label.
pub const LINKING_WORDS: &str = "a an and as at by for from in of on or s the to with";

/// Function words that make a label another label.
pub const QUALIFIERS: &str = "other before after per";

/// Words that say that a figure is of the whole.
pub const WHOLE_WORDS: &str = "total overall combined consolidated group";

/// Words that say that a figure is of one part of an organisation.
pub const PART_WORDS: &str = "segment subsidiary division affiliate branch department region venture parent";

/// Words that give a short title's figures to one part of the world.
pub const REGION_WORDS: &str = "north south east west northern southern eastern western domestic international \
    overseas africa america americas asia pacific europe emea apac";

/// The word before one of these is part of a firm's name.
pub const LEGAL_FORMS: &str = "ltd limited llc llp lp inc plc gmbh ag bv nv sa sarl pty";

/// Words that ask for a figure as it stands, unlike "repay" or "average".
pub const STATING_WORDS: &str = "report reported record recorded state stated post posted hold held get got make made \
    total amount number figure approximately exactly tell show give list find";

/// Words that can come straight before a subject without narrowing it.
pub const SUBJECT_OPENERS: &str = "a an our its their s had has have reported";

/// Words that can come straight after a subject, and lead to its figure.
pub const SUBJECT_CLOSERS: &str = "is are was were of in for at totaled totalled amounted reached stood came rose fell \
    grew increased decreased";

/// Words that say which year is meant, and no more.
pub const PERIOD_WORDS: &str = "fy fiscal year years end ended ending";

/// Words of a column's heading that say how it is counted or dated, and not what of.
pub const HEADING_WORDS: &str = "amount amounts value dollars euros thousands millions billions twelve months weeks \
    january february march april may june july august september october november december \
    jan feb mar apr jun jul aug sep sept oct nov dec";

/// Words that make a period less than a year.
pub const SHORTER_PERIODS: &str = "quarter quarters quarterly q half h";

/// Quantities that are written without digits.
pub const FIGURE_WORDS: &str = "no none zero one two three four five six seven eight nine ten eleven twelve fifteen \
    twenty thirty forty fifty sixty seventy eighty ninety hundred hundreds thousand thousands million millions \
    billion dozen half once twice free unlimited";

/// Times that are written without digits.
pub const TIME_WORDS: &str = "hourly daily nightly weekly monthly quarterly yearly annually hour day night week \
    month year immediately forever indefinitely january february march april june july august september \
    october november december monday tuesday wednesday thursday friday saturday sunday";

/// A sentence that opens with one of these is about what the sentence before it named.
pub const BACK_REFERENCES: &str = "he she it they his her its their this these those that such there";

/// A full stop after one of these does not end a sentence.
pub const ABBREVIATIONS: &str =
    "approx art ca co corp dr e.g fig i.e inc jr ltd mr mrs ms mt no nr prof sec st v vs";

/// Whether the word list `list` holds `word`.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// The language whose function words `words` has most of; English in a tie.
pub fn of(words: &[String]) -> &'static Language {
    let known =
        |language: &&Language| words.iter().filter(|word| is_listed(language.function_words, word)).count();
    LANGUAGES.iter().rev().max_by_key(known).unwrap_or(ENGLISH)
}
