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

# The rest is for the cells of tables. In a message, ALL and TRY are words.
_ISO_4217 = """
    AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD
    CDF CHF CLF CLP CNY COP CRC CUC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD
    GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT
    LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD
    OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD SSP STN
    SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VED VES VND VUV WST XAF XCD XCG XOF
    XPF YER ZAR ZMW ZWG ZWL
"""
ISO_CODES = frozenset(_ISO_4217.split())
_CELL_SIGNS = {
    **{"US$": "USD", "CA$": "CAD", "C$": "CAD NIO", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD", "HK$": "HKD"},
    **{"SG$": "SGD", "S$": "SGD", "MX$": "MXN", "NT$": "TWD", "R$": "BRL", "JP\u00a5": "JPY"},
    **{"CN\u00a5": "CNY", "RMB": "CNY", "\uffe5": "JPY CNY", "\u20ba": "TRY", "\u20ab": "VND"},
    **{"\u20b4": "UAH", "K\u010d": "CZK", "z\u0142": "PLN", "kr": "ISK", "Rs": "PKR LKR NPR MUR"},
    "$": "ARS BBD BMD BSD BZD CLP COP CUP DOP FJD GYD JMD KYD LRD NAD SBD SRD TTD TWD UYU XCD",
}
CELL_SIGNS = frozenset([*SIGNS, *_CELL_SIGNS])


@lru_cache(1024)
def codes_of(mark: str) -> frozenset[str]:
    """The currencies that a sign, code or name in a table's cell may mean. Any other text means none."""
    own = mark.lower().replace(" ", "")
    signed = (code for sign, codes in _CELL_SIGNS.items() if sign.lower() == own for code in codes.split())
    named = (code for code, marks in CURRENCIES.items() if own in marks)
    return frozenset([*signed, *named, *ISO_CODES & {own.upper()}])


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
