"""Fits a parsed dialogue to the game's rules and to its recorded outcome."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.bargaining import NO_OFFER, Act

UNSTATED_DEAL = "the words do not state the recorded deal"
UNSTATED_ENDING = "the closing accept or quit was not said"
FALSE_ENDING = "the talk went on after an accept, a quit or a final offer"
VOID_DEAL = "the words agree but no deal was recorded, so both earn 0"
TOO_LONG = "cut to the deadline"


class ParsedMove(NamedTuple):
    act: Act
    offer: int = NO_OFFER
    remarks: int = 0


def fit_moves(
    said: Sequence[ParsedMove], deal: Sequence[int] | None, deadline: int
) -> tuple[list[ParsedMove], set[str]]:
    """Repair parsed moves into legal ones for alternating seats, and return them with the repairs made.

    `deal` is the recorded deal as seat 0 and as seat 1 would propose it.
    """
    moves, repairs = list(said), set()
    at = _last_offer(moves)
    if deal is not None and (at < 0 or moves[at].offer != deal[at % 2]):
        # A misreading of the last offer is far likelier than a deal that nobody mentioned.
        at = max(at, 0)
        moves[at] = ParsedMove(Act.PROPOSE, deal[at % 2], moves[at].remarks)
        repairs.add(UNSTATED_DEAL)

    # Whatever follows the ending (thanks, the deal said again) is no move.
    offer_at = _last_offer(moves)
    endings = (Act.QUIT, Act.ACCEPT) if deal is None else (Act.ACCEPT,)
    closers = [at for at in range(offer_at + 1, len(moves)) if moves[at].act in endings]
    if deal is None:
        quits = [at for at in closers if moves[at].act == Act.QUIT]
        closers = quits or [at for at in closers if offer_at >= 0 and (at - offer_at) % 2]
    else:
        closers = [at for at in closers if (at - offer_at) % 2]
    if closers:
        del moves[closers[0] + 1 :]
    else:
        repairs.add(UNSTATED_ENDING)
        if deal is not None and (len(moves) - offer_at) % 2 == 0:
            moves.pop()  # the partner's last words were its yes
        moves.append(ParsedMove(endings[0]))
    if deal is None and moves[-1].act == Act.ACCEPT:
        repairs.add(VOID_DEAL)

    if len(moves) > deadline:
        moves = _shorten(moves, deadline)
        repairs.add(TOO_LONG)
    proposer = None
    for at, (act, offer, remarks) in enumerate(moves[:-1]):
        if act in (Act.ACCEPT, Act.QUIT) or (act == Act.FINAL and at < len(moves) - 2):
            act = {Act.ACCEPT: Act.TALK, Act.QUIT: Act.REJECT, Act.FINAL: Act.PROPOSE}[act]
            repairs.add(FALSE_ENDING)
        if act == Act.REJECT and proposer != 1 - at % 2:
            act = Act.TALK
        if offer != NO_OFFER:
            proposer = at % 2
        moves[at] = ParsedMove(act, offer, remarks)
    return moves, repairs


def _last_offer(moves: Sequence[ParsedMove]) -> int:
    return max((at for at, move in enumerate(moves) if move.offer != NO_OFFER), default=-1)


def _shorten(moves: list[ParsedMove], deadline: int) -> list[ParsedMove]:
    """Cut moves to the deadline: after the last offer, then before it, and in pairs so that seats hold."""
    excess, offer_at = len(moves) - deadline + (len(moves) - deadline) % 2, _last_offer(moves)
    after = min(excess, (len(moves) - offer_at - 2) // 2 * 2)
    moves = moves[: len(moves) - 1 - after] + moves[-1:]
    return moves if after == excess else moves[: offer_at - excess + after] + moves[offer_at:]
