"""The marks by which people name a currency, and amounts written in one."""

import re
from collections import Counter
from functools import lru_cache

_MARKS = {
    "USD": "$ dollar dollars dolars dlls buck bucks",
    "EUR": "\u20ac euro euros",
    "GBP": "\u00a3 quid sterling pound pounds",
    "JPY": "\u00a5 yen",
    "INR": "\u20b9 rs rupee rupees",
    "CNY": "\u00a5 yuan rmb",
    "CAD": "$ dollar dollars bucks canadian",
    "AUD": "$ dollar dollars bucks australian aussie",
    "NZD": "$ dollar dollars bucks",
    "SGD": "$ dollar dollars singapore",
    "HKD": "$ dollar dollars",
    "MXN": "$ peso pesos",
    "PHP": "\u20b1 peso pesos",
    "CHF": "franc francs",
    "SEK": "kr krona kronor",
    "NOK": "kr krone kroner",
    "DKK": "kr krone kroner",
    "PLN": "z\u0142 zloty zlotys",
    "BRL": "reais",
    "RUB": "\u20bd ruble rubles rouble roubles",
    "KRW": "\u20a9",
    "ZAR": "rand",
    "NGN": "\u20a6 naira",
    "THB": "\u0e3f baht",
    "AED": "dirham dirhams",
    "ILS": "\u20aa shekel shekels",
    "TRL": "\u20ba lira",
    "KES": "shilling shillings",
    "IDR": "rupiah",
    "MYR": "ringgit",
    "KWD": "dinar dinars",
}
CURRENCIES = {code: frozenset([code.lower(), *marks.split()]) for code, marks in _MARKS.items()}
ALL_MARKS = frozenset().union(*CURRENCIES.values())
SIGNS = "".join(sorted(mark for mark in ALL_MARKS if len(mark) == 1))
_WORDS = "|".join(sorted(ALL_MARKS - {*SIGNS, "pound", "pounds"}))  # those are weights too
_BESIDE_A_NUMBER = re.compile(rf"([{SIGNS}]|\b(?:{_WORDS})(?![a-z])) ?\d|\d ?([{SIGNS}]|(?:{_WORDS})\b)")


def usual_currency(text: str) -> str:
    """The mark that a text most often has beside a number, or "" if it has none."""
    marks = Counter(before or after for before, after in _BESIDE_A_NUMBER.findall(text.lower()))
    return max(marks, key=marks.__getitem__, default="")


@lru_cache(64)
def marks_of(currency: str) -> frozenset[str]:
    """The marks that mean a currency, which is given by its code or any mark. "$" is the US dollar."""
    own = currency.lower()
    return next((marks for marks in CURRENCIES.values() if own in marks), frozenset([own]))


def money(price: float, currency: str = "$") -> str:
    amount = f"{price:,.2f}".removesuffix(".00")
    return f"{amount} {currency}" if currency.isalpha() else f"{currency}{amount}"
