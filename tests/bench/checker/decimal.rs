//! Exact decimal numbers. They decide what is true, so they share nothing with the checker's own reading of figures.

#[derive(Clone, Copy, Debug)]
pub struct Decimal {
    units: u128,
    /// The power of ten of one unit, which is also the last place that is written.
    exponent: i32,
}

impl Decimal {
    /// Reads `1,577.50`. `None` for a code with leading zeros, or more digits than anyone states.
    pub fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = format!("{}{fraction}", whole.replace(',', ""));
        let is_number = digits.len() <= 15 && (whole == "0" || !whole.starts_with('0'));
        is_number.then_some(Self { units: digits.parse().ok()?, exponent: -(fraction.len() as i32) })
    }

    pub fn of(value: f64, decimals: i32) -> Option<Self> {
        Self::parse(&format!("{:.*}", decimals as usize, value.abs()))
    }

    pub fn to_f64(self) -> f64 {
        self.units as f64 * 10f64.powi(self.exponent)
    }

    pub fn is_zero(self) -> bool {
        self.units == 0
    }

    pub fn decimals(self) -> i32 {
        (-self.exponent).max(0)
    }

    /// The power of ten of its first digit.
    pub fn order(self) -> i32 {
        self.units.checked_ilog10().unwrap_or(0) as i32 + self.exponent
    }

    pub fn times_ten_to(self, power: i32) -> Self {
        Self { exponent: self.exponent + power, ..self }
    }

    /// Rounded, half up, to a multiple of ten to the `place`. It never gains a digit that it did not have.
    pub fn rounded(self, place: i32) -> Self {
        if place <= self.exponent {
            return self;
        }
        let step = 10u128.pow((place - self.exponent) as u32);
        Self { units: (self.units + step / 2) / step, exponent: place }
    }

    /// Without the zeros that end a whole number, which may be rounding.
    pub fn without_final_zeros(mut self) -> Self {
        while self.exponent >= 0 && self.units > 0 && self.units.is_multiple_of(10) {
            self = Self { units: self.units / 10, exponent: self.exponent + 1 };
        }
        self
    }

    /// Whether `exact` is within half of its last place.
    pub fn is_rounding_of(self, exact: Self) -> bool {
        let finest = self.exponent.min(exact.exponent);
        let unit = |number: Self| 10u128.saturating_pow((number.exponent - finest) as u32);
        let gap = self.units.saturating_mul(unit(self)).abs_diff(exact.units.saturating_mul(unit(exact)));
        gap <= unit(self) / 2
    }

    /// With one digit changed, and as many digits as before.
    pub fn with_a_slip(self, rng: &mut fastrand::Rng) -> Self {
        let length = self.units.checked_ilog10().unwrap_or(0) + 1;
        let place = rng.u32(..length);
        let (unit, lowest) = (10u128.pow(place), u128::from(place + 1 == length));
        let old = self.units / unit % 10;
        let new = rng.u128(lowest..9);
        let new = if new >= old { new + 1 } else { new };
        Self { units: self.units - old * unit + new * unit, ..self }
    }

    pub fn plain(self) -> String {
        let decimals = self.decimals() as usize;
        let zeros = "0".repeat(self.exponent.max(0) as usize);
        let mut digits = format!("{:01$}{zeros}", self.units, decimals + 1);
        if decimals > 0 {
            digits.insert(digits.len() - decimals, '.');
        }
        digits
    }

    pub fn grouped(self) -> String {
        let mut digits = self.plain();
        let mut at = digits.find('.').unwrap_or(digits.len());
        while at > 3 {
            at -= 3;
            digits.insert(at, ',');
        }
        digits
    }
}
