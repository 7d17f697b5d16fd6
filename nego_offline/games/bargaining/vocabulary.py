"""The words of haggling over amounts, which sales and contracts share."""

from ...language.phrases import tagged
from ...language.pipeline import game_phrases

_PATTERNS = {
    "FILLER": "i, ill, id, im, ive, you, u, youve, youre, me, us, it, enough, haha, guess, think, say, with, "
    "of, have, got, just, actually, too, also, both, yourself, about, around, much, cash",
    "ARTICLE": "a, an, the, in, since, from",
    "MY": "my, our, mine, ours",
    "YOUR": "your, yours",
    "IF": "unless, only if, minus, except, pending, contingent, depending, once",
    "PERCENT": "%, percent, per cent",
    "UNIT": "gb, mb, tb, gig, gigs, mp, mile, miles, mi, km, mpg, mph, hp, cc, year, years, yr, yrs, month, "
    "months, mo, week, weeks, wk, wks, day, days, hour, hours, hr, hrs, minute, minutes, min, mins, pm, "
    "oclock, bedroom, bedrooms, bed, beds, br, bd, bath, baths, bathroom, bathrooms, ba, sq, sqft, square, "
    "ft, feet, foot, inch, inches, cm, lb, lbs, kg, watt, watts, volt, volts, speed, gears, door, doors, "
    "seats, owners, times, people, piece, pieces, units, blocks, wide, long, deep, tall, fps, hz",
    "DATE": "january, february, march, april, june, july, august, september, october, november, december, "
    "jan, feb, sept, oct, nov, dec, th, nd, rd, monday, tuesday, wednesday, thursday, friday, saturday, "
    "sunday, valid, expires",
    "STREET": "street, st, avenue, ave, road, blvd, boulevard, lane",
    "NAMED": "iphone, galaxy, ipad, model, series, size, version, gen, number, route, highway, mileage, "
    "odometer, unit, apt, until, till, ref, ext",
    "OFFER": "work, pay, paying, offer, offering, give, take, accept, sell, selling, buy, go, spend, afford, "
    "can/could/ill/id/will/would/to/lets do, you/u/i/we do, how/what about/bout, what if, meet, settle, "
    "consider, counter, budget, make/call it, willing, hoping, thinking, looking for, drop, swing, stretch, "
    "lets say, want, need, part with, let it/them go, only have, max, tops, propose, quote",
    "FOR": "for, at",
    "BOUND": "at least, not even, than, below, under, above, over, past, beyond",
    "LISTED": "listed, listing, list, asking, posted, advertised, priced, ad says, original price",
    "REFERENCE": "paid, payed, similar, seen, found, saved, store, owe, bought, purchased, spent, retail, "
    "retails, retailed, worth, value, valued, cost, costs, sells/goes/going for, originally, new ones/one, "
    "msrp, blue book, bluebook, kbb, online, amazon, ebay, offered, offers, another buyer/offer/seller, "
    "someone else, other buyers/offers, normally, usually, invested, save, saving, instead of, rather than, "
    "last year, competitor",
    "SIDE": "deposit, fee, fees, surcharge, deliver, delivery, delivering, delivered, ship, shipped, "
    "shipping, postage, posted, courier, drop/dropped it? off/round, repair, repairs, fix, replace, install, "
    "installed, installation, assembled, throw/thrown/chuck/toss in, included, including, include, incl, "
    "excluding, on top, free, warranty, refund, trade, swap, voucher, gift card/cards, bitcoin, crypto, tax, "
    "vat, approval, inspection",
    "INSTALMENT": "up front, upfront, next month/week, installments, instalments, payday, the rest",
    "OFF": "off, less, discount, cheaper, knock, shave, reduce, cut, fewer, shorter, sooner, earlier, "
    "shorten",
    "EXTRA": "more, extra, additional, another, add, raise, increase, bump, longer, later, extend",
    "TOO": "too/to low/high/much/steep/little/expensive/pricey/rich, a? bit/little/tad/lot "
    "low/high/steep/much, out of/over/above/beyond/outside my? budget/range/reach, out of my price range, "
    "lowball, insulting, ridiculous, overpriced",
    # Prices without a number
    "MIDDLE": "split the difference, the middle, halfway, half way, midway, midpoint, split the diff/gap",
    "FULL": "full/asking/listed/listing/list price, full asking price, full amount, what youre/your asking",
    "HALF": "half, half price, half of? the/your asking/listed/listing/list/original/full? price, half off, "
    "halve",
    "DOUBLE": "double, twice",
    "DEAL": "will/would/should/can/thatll/thatd work, lets/ill/can/could/will/would do it/that, "
    "ill/will/gladly take/have it/them/that, accept/take your/the offer/deal, its/theyre yours, "
    "have/got yourself/ourselves? a deal, its/thats a deal, done deal",
    "FIRM": "firm, as low/high as i, lowest/highest/most/best i/we, my lowest/highest/best/limit/max, "
    "not negotiable, non negotiable, bottom line, all i have/got/can, stands, unchanged",
    "HANDOVER": "pick it/them? up, pickup, collect, see you/ya, address, what time, today, tonight, "
    "tomorrow, come get/by/over, be there, bring, send, look/looking forward, cant wait",
}
PHRASES = game_phrases(tagged(_PATTERNS))
