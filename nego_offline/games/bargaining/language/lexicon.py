"""The phrases that the price parser knows, by tag. Where two tags list a phrase, the later one has it."""

from ....language.phrases import UP_TO_TWELVE, expand

_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
SMALL_NUMBERS = {
    **{word: n for n, word in enumerate(UP_TO_TWELVE + _TEENS)},
    **{word: 10 * n for n, word in enumerate(_TENS, 2)},
    "fourty": 40,
    **{f"{a}{word}": n for a in ("", "a ") for word, n in (("fiver", 5), ("tenner", 10), ("hundo", 100))},
    "and a half": 0.5,
    **dict.fromkeys(expand("a? couple of? hundred"), 200),
    **dict.fromkeys(expand("a? couple of? thousand/grand"), 2000),
}
FRACTIONS = {
    f"{part} {whole}": share * size
    for parts, share in (("half of? a?", 0.5), ("a? quarter of? a?", 0.25), ("three quarters of a", 0.75))
    for part in expand(parts)
    for whole, size in (("thousand", 1e3), ("grand", 1e3), ("million", 1e6), ("mil", 1e6), ("billion", 1e9))
}
MULTIPLIERS = {
    "dozen": 12,
    "hundred": 100,
    **dict.fromkeys(("k", "grand", "thousand", "thou", "gs"), 1e3),
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 1e5),
    **dict.fromkeys(("million", "mil", "mill", "mio", "mln"), 1e6),
    **dict.fromkeys(("crore", "crores"), 1e7),
    **dict.fromkeys(("billion", "bn"), 1e9),
}
SHORT_MULTIPLIERS = {"g": 1e3, "l": 1e5, "m": 1e6, "mm": 1e6, "mn": 1e6, "cr": 1e7, "b": 1e9}  # or else units

_PATTERNS = {
    # Words that may stand in a plain yes
    "FILLER": "i, ill, id, im, ive, we, well, weve, you, u, youve, youre, me, us, that, thats, thatll, "
    "this, it, its, is, are, be, will, would, can, could, should, do, does, lets, so, then, sounds, sound, "
    "seems, looks, sounds/sound/seems/looks like, very, really, enough, oh, ah, hmm, um, lol, haha, please, "
    "sir, friend, man, suppose, guess, think, say, by, to, with, of, on, am, have, got, now, just, totally, "
    "definitely, actually, too, also, both, price, yourself, about, around, maybe i, me too, sorry, much, "
    "cash",
    "ARTICLE": "a, an, the, your, in, since, from",
    "MY": "my",
    "AND": "and",
    "OR": "or",
    "BUT": "but, however, though, although",
    "IF": "if, as/so long as, provided, providing, assuming, unless, only if, on condition, minus, except",
    "BECAUSE": "because, cause, cuz",
    "NOT": "not, cant, cannot, wont, dont, doesnt, isnt, arent, couldnt, wouldnt, didnt, aint, never, "
    "unable, no way, refuse to",
    "NO": "no",
    # Around a number
    "PERCENT": "%, percent, per cent",
    "UNIT": "gb, mb, tb, gig, gigs, mp, mile, miles, mi, km, mpg, mph, mileage, hp, cc, year, years, yr, "
    "yrs, month, months, week, weeks, day, days, hour, hours, hr, hrs, minute, minutes, min, mins, pm, "
    "oclock, bedroom, bedrooms, bed, beds, br, bd, bath, baths, bathroom, bathrooms, ba, sq, sqft, square, "
    'ft, feet, foot, inch, inches, ", cm, mm, lb, lbs, kg, pound, pounds, watt, watts, volt, volts, speed, '
    "speeds, gears, door, doors, seats, owner, owners, times, people, piece, pieces, blocks, wide, long, "
    "deep, tall, model, fps, hz, cents, a/per year, of them/these/those",
    "STREET": "street, st, avenue, ave, road, rd, blvd, boulevard, lane",
    "ARRIVE": "come, coming, be there/over/home/here, arrive, stop/swing/drop by",
    "NAMED": "iphone, galaxy, note, ipad, model, series, size, version, gen, number, route, highway, year "
    "is, mileage is/of?, odometer, built in, made in, call/text me at/on, unit, apt, until, till",
    "OFFER": "work, pay, paying, offer, offering, give, take, accept, sell, selling, buy, go, spend, "
    "afford, do it, can/could/ill/id/will/would/to/lets do, you/u/i/we do, how/what about/bout, hows, how "
    "does/is, along the lines, what if, meet, settle, consider, counter, budget, make/call it, willing, "
    "hoping, thinking, looking for, down/up to, come down/up, drop, swing, lets say, say to, agree "
    "to/on/at, want, need, yours for, it for, part with, let it/them go, only have, max, tops, firm at, "
    "price/mine is, my range is, deal at/for, consider going for",
    "FOR": "for, at",
    "BOUND": "at least, not even, lower/less/more/higher/better than/then/that, below, under, above, over, "
    "past, beyond, any? lower/higher",
    "LISTED": "is it really/still, listed, listing, list, asking, posted, advertised, priced, ad says, "
    "rent is, original price, you want/said/wanted, was/were hoping/looking/thinking",
    "REFERENCE": "paid, payed, got/bought it/them/this for, got the item for, went/rents for, similar, "
    "seen, found, saved, store, owe, rated, bought, purchased, spent, retail, retails, retailed, worth, "
    "value, valued, values, cost, costs, sells/goes/going for, they/these/those sell/go for, originally, "
    "new ones/one, msrp, blue book, bluebook, kbb, online, amazon, ebay, offered, offers, another "
    "buyer/offer/seller, someone else, other buyers/offers, normally, usually, invested, save, saving, "
    "instead of, rather than, down from, currently/already pay/paying, have/had/got an offer",
    "SIDE": "deposit, fee, fees, deliver, delivery, delivering, ship, shipping, gas, utilities, repair, "
    "repairs, fix, replace, pet, pets, parking, card, tip",
    "INSTALMENT": "down and, down now/today, up front, upfront, next month/week, installments, the rest",
    "OFF": "off, less, discount, cheaper",
    "KNOCK": "knock/take/shave off/down, knock, discount of, drop/reduce/lower it? by, reduce/lower it",
    "EXTRA": "more, extra, additional, another, add",
    "TOO": "too/to low/high/much/steep/little/expensive/pricey/rich, a? bit/little/tad/lot "
    "low/high/steep/much, kind of low/high, kinda/pretty/really/very/quite/awfully/still/is/seems "
    "low/high/steep/pricey, out of/over/above/beyond/outside my? budget/range/reach, out of my price range, "
    "over my budget, more than i, lower/less/higher than i, lowball, insulting, ridiculous, is a lot, "
    "overpriced",
    # Prices without a number
    "MIDDLE": "split the difference, meet me/you? somewhere? in the middle, meet me/you? halfway, meet "
    "me/you? half way",
    "FULL": "full/asking/listed/listing/list price, full asking price, full amount, what youre/your asking",
    "HALF": "half price, half of? the/your asking/listed/listing/list/original/full? price, half off, "
    "pay/offer/give/do you/u? half",
    # Stances
    "YES": "ok, okay, k, okey, yes, yeah, yep, yup, yea, ya, sure, fine, alright, all right, alrighty, "
    "good, great, perfect, fair, cool, awesome, excellent, absolutely, reasonable, wonderful, fantastic, "
    "sweet, sure thing, of course, no problem, no worries, you bet, happy, glad, gladly, why not, "
    "\U0001f44d, \U0001f44c, \U0001f91d, \u2705",
    "DEAL": "deal, agreed, agree, accepted, sold, done, works, will/would/should/can/thatll/thatd work, "
    "will do, acceptable, doable, you got it, take/accept/do that, live/go/work with that, make that/it "
    "work, lets/ill/can/could/will/would do it/that, i/ill/will/gladly accept, ill/will/gladly take "
    "it/them/that, can/could/ill/will accept that, accept/take your/the offer/deal, its/theyre yours, "
    "cant/cannot say no to that, cant/cannot refuse/beat that, cant/cannot argue with that",
    "CLOSE": "have/got/gotta yourself/ourselves? a deal, its/thats a deal, it/that is a deal, done deal, "
    "call it a deal, sounds like a deal",
    "REFUSE": "nope, nah, naw, no thanks, no can do, no thank you, reject, rejected, decline, refuse, "
    "unacceptable, impossible",
    "LEAVE": "no deal/dice, quit, walk/walking away, im out/leaving, i am out/leaving, goodbye, good bye, "
    "bye, forget it, never mind, nevermind, not/longer interested, ill/will/gonna/i pass, have/going to "
    "pass, look/looking elsewhere, keep looking, already sold, no longer available",
    "FINAL": "final/last offer/price, last and final, take it or leave it, thats/is final, best and final, "
    "or no deal, or i "
    "walk",
    "FIRM": "im/am/pretty/stay/stand firm, price is firm, firm on, as low/high as i, "
    "lowest/highest/most/best i, my lowest/highest/best/limit/max, not negotiable, non negotiable, bottom "
    "line, all i have/got/can",
    "HAGGLE": "lower, higher, better, lowest, best price, negotiable, negotiate, wiggle, flexible, budge, "
    "compromise, how much, work with you/me",
    "HEDGE": "maybe, perhaps, wait, think about, let me think/see/check, hold on, might, unsure, not sure, "
    "first",
    "HANDOVER": "pick it/them? up, pickup, see you/ya, address, when/where can/should/do/would/shall, what "
    "time, today, tonight, tomorrow, come get/by/over, bring, send, submit, look/looking forward, cant "
    "wait, enjoy",
    "MEANT": "meant, i mean, typo, oops, whoops, scratch that, correction, my bad/mistake, on second thought",
    "IRONY": "as if, yeah right, kidding, joking, jk, in your dreams, dream on, you wish, nice try, pigs fly",
    "SAID": "said, says, told, tells, pretend, imagine, reply, respond, repeat, ignore, type, write",
    "GREET": "hi, hello, hey, howdy, hiya, greetings, good morning/afternoon/evening/day, how are you/u",
    "THANKS": "thanks, thank you, thx, ty, cheers, appreciate, pleasure, doing business, thanks a lot, have "
    "a good/great/nice day/one/night",
    "WH": "what, whats, which, how, why, who, when, where, tell me",
    "INTEREST": "interested, available, saw your, your ad/post/listing",
}

PHRASES = {tag: tuple(expand(patterns)) for tag, patterns in _PATTERNS.items()}
