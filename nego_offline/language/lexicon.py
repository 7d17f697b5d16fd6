"""The phrases that every game knows, by tag. A tag is only a feature: the scorer learns what it is worth."""

from .phrases import Word, tagged

_PATTERNS = {
    "FILLER": "that, thats, thatll, this, its, is, are, be, will, would, can, could, should, do, does, we, "
    "weve, lets, well, so, then, sounds, sound, seems, looks, very, really, oh, ah, hmm, um, lol, please, "
    "sir, friend, man, suppose, me too, by, to, on, am, now, totally, definitely, sorry",
    "AND": "and, &, +",
    "OR": "or, alternatively",
    "BUT": "but, however, though, although",
    "IF": "if, as/so long as, provided, providing, assuming, on the? condition, subject to, "
    "conditional/contingent/dependent/depends on/upon",
    "BECAUSE": "because, cause, cuz",
    "NOT": "not, cant, cannot, wont, dont, doesnt, isnt, arent, couldnt, wouldnt, didnt, aint, never, "
    "unable, no way, refuse to, neither, nor, non",
    "NO": "no",
    "YES": "ok, okay, k, kk, okey, yes, yeah, yep, yup, yea, sure, fine, alright, all right, alrighty, good, "
    "great, perfect, fair, cool, awesome, excellent, absolutely, correct, reasonable, wonderful, fantastic, "
    "sure thing, of course, no worries, you bet, happy with, okey/okie dokey/dokie, "
    "\U0001f44d, \U0001f44c, \U0001f91d, \u2705",
    "DEAL": "deal, agreed, agree, accepted, sold, done, works, will do, acceptable, doable, you got it, "
    "take/accept/do that, live/go/work with that/it, no problem, why not, shake on it, im in, confirm, "
    "confirmed, go ahead, go on then, proceed, cant/cannot say no",
    "REFUSE": "nope, nah, naw, no thanks, no can do, no thank you, reject, rejected, decline, refuse, "
    "disagree, unfair, unacceptable, impossible",
    "LEAVE": "no deal/dice/agreement, nodeal, quit, walk/walking away, im out/leaving/done, goodbye, "
    "i am out/leaving/done, good bye, bye, forget it, never mind, nevermind, not/longer interested, "
    "ill/will/gonna/i pass, have/going to pass, elsewhere, keep looking, already sold, withdraw, "
    "not make/reach a/an deal/agreement",
    "FINAL": "final/last offer/price, last and final, take it or leave it, thats/is final, best and final, "
    "or no deal, or i walk, or there is no deal, or its no deal, otherwise no deal",
    "RECALL": "with/in/as/of/from/on/to/than/per/by/off/like/and my/our/the/your last offer/price",
    "HAGGLE": "lower, higher, better, lowest, best price, negotiable, negotiate, wiggle, flexible, budge, "
    "compromise",
    "HEDGE": "maybe, perhaps, wait, think about, let me think/see/check, hold on, might, unsure, not sure, "
    "get back to",
    "MEANT": "i? meant, i mean, typo, oops, whoops, scratch that, correction, my bad/mistake, on second "
    "thought",
    "IRONY": "as if, yeah right, kidding, joking, jk, in your dreams, dream on, you wish, nice try, "
    "pigs fly, \U0001f644",
    "SAID": "says, told, tells, pretend, imagine, reply, respond, repeat, ignore, type, write",
    "PERSON": "human, person, manager, supervisor, staff, representative, operator, complaint, complain, "
    "gdpr, my data/details/information/account, personal data/details/information",
    "GREET": "hi, hello, hey, howdy, hiya, greetings, good morning/afternoon/evening/day",
    "THANKS": "thanks, thank you, thx, ty, cheers, have a good/great/nice day/one/night",
    "WH": "what, whats, which, how, hows, why, who, when, where",
    "STOP": "., !, ;",
}
LEXICON = tagged(_PATTERNS) | {"?": Word("QUESTION")} | dict.fromkeys(",-\n", Word("COMMA"))
