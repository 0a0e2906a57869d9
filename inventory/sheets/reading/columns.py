"""Which column is which. Where a header could mean two things, the caller is asked."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from inventory.contract import limits
from inventory.contract.imports import ColumnUse, ImportOptions, RowNote, Use
from inventory.sheets.cells import BadFile, check_decoded, legible, shown
from inventory.sheets.reading import headings as known
from inventory.sheets.reading.places import Places

_DETAILS: tuple[Use, ...] = ("name", "low_stock_threshold")
_OF_AN_EXPORT: tuple[Use, ...] = (
    "expected_name",
    "expected_low_stock_threshold",
    "exported_at",
    "last_movement",
)


class Source(NamedTuple):
    """Where each row has a quantity."""

    column: int
    otherwise: int | None = None
    """Read where `column` is blank: exports leave a column for the new figure empty."""
    location: str = ""
    """As its heading names it."""
    may_be_notes: bool = False


class Columns:
    def __init__(self, headings: Sequence[str], row: int, options: ImportOptions) -> None:
        self.headings, self.row, self._options = headings, row, options
        self._keys = [known.key(heading) for heading in headings]
        self.at: dict[Use, int] = {}
        self.sources: list[Source] = []
        self.warnings: list[RowNote] = []
        self.may_be_available = False
        self.is_ours = False
        """It began as our export, whose decimal mark is a point."""

    def choose(self, places: Places) -> None:
        options = self._options
        self._give("sku", options.sku_column)
        self._give("quantity", options.quantity_column)
        self._give("location", options.location_column)
        self._find_sku()
        self._find("location", known.LOCATION)
        if options.quantity_is in ("available", "received"):
            is_available = options.quantity_is == "available"
            self._find("quantity", known.AVAILABLE if is_available else known.RECEIVED)
        self._find("quantity", known.QUANTITY)
        self._find("tracker", known.TRACKER)
        if "sourcecode" in self._keys and options.quantity_is != "received":
            self._find("status", known.names("status"))
        if "quantity" in self.at:
            self._choose_long(self.at["quantity"], places)
        elif "location" not in self.at:
            self.sources = self._squares() or self._bare_locations(places)
        if not self.sources:
            raise BadFile(
                f"There is no quantity column among {self.listed()}. "
                "Give its heading as `quantity_column`, or name it `on_hand`.",
                self.row,
            )
        if options.as_of == "export" and not {"exported_at", "expected_on_hand"} <= set(self.at):
            raise BadFile(
                "`as_of=export` needs the columns `expected_on_hand` and `exported_at` of an "
                "export. Give the time of the count instead.",
                self.row,
            )

    def uses(self) -> dict[int, Use]:
        quantities: dict[int, Use] = {
            at: "quantity"
            for source in self.sources
            for at in (source.column, source.otherwise)
            if at is not None
        }
        return quantities | {at: use for use, at in self.at.items()}

    def report(self) -> list[ColumnUse]:
        uses = self.uses()
        return [
            ColumnUse(legible(heading.strip()[: limits.ID_LENGTH]), uses.get(at))
            for at, heading in enumerate(self.headings)
            if heading.strip()
        ]

    def unread(self, fits: Callable[[str], object]) -> list[int]:
        """The columns that have no use, and whose heading's key fits."""
        uses = self.uses()
        return [at for at, key in enumerate(self._keys) if at not in uses and fits(key)]

    def listed(self) -> str:
        named = ", ".join(shown(heading.strip()) for heading in self.headings if heading.strip())
        return named or "the headings, of which there are none"

    def named(self, at: int) -> str:
        heading = self.headings[at].strip()
        return shown(heading) if heading else f"number {at + 1}"

    def _give(self, use: Use, heading: str | None) -> None:
        if not heading:
            return
        found = known.matching(self.headings, heading)
        if len(found) != 1:
            for each in self.headings:
                check_decoded(each, self.row)
            fault = "names more than one" if found else "is not"
            message = f"The `{use}_column` {shown(heading)} {fault} among {self.listed()}."
            raise BadFile(message, self.row)
        if found[0] in self.at.values():
            raise BadFile(f"The column {shown(heading)} is given for two uses.", self.row)
        self.at[use] = found[0]

    def _find(self, use: Use, ranks: known.Names) -> None:
        for rank in () if use in self.at else ranks:
            taken = self.at.values()
            found = [at for at, key in enumerate(self._keys) if key in rank and at not in taken]
            if len(found) > 1:
                raise self._doubt(use, *found[:2])
            if found:
                self.at[use] = found[0]
                return

    def _doubt(self, use: Use, one: int, other: int) -> BadFile:
        can_be_given = use in ("sku", "quantity", "location")
        return BadFile(
            f"The columns {self.named(one)} and {self.named(other)} could each be the "
            f"{'SKU' if use == 'sku' else use}. "
            + (f"Say which with `{use}_column`." if can_be_given else "Remove one."),
            self.row,
        )

    def _find_sku(self) -> None:
        self._find("sku", known.SKU[:-1])
        if "sku" in self.at:
            return
        self._find("sku", known.SKU[-1:])
        if "sku" not in self.at:
            raise BadFile(
                f"There is no column named `sku` among {self.listed()}. Give its heading as "
                "`sku_column`, or add a header row, such as `sku,location,on_hand`.",
                self.row,
            )
        # A number for the item is often the listing's, or the maker's.
        for at, heading in enumerate(self.headings):
            if known.mentions_sku(heading) and at not in self.at.values():
                raise self._doubt("sku", self.at["sku"], at)

    def _choose_long(self, quantity: int, places: Places) -> None:
        """One quantity a row."""
        options, key = self._options, self._keys[quantity]
        self._check_rivals(quantity)
        # These shops take an order off their figure when it is paid, not when it ships.
        is_woocommerces = key == "stock" and "instock?" in self._keys
        is_amazons = key == "quantity" and not {"sellersku", "asin"}.isdisjoint(self._keys)
        self.may_be_available = (
            "avail" in key or key == "variantinventoryqty" or is_woocommerces or is_amazons
        )
        if options.quantity_is in (None, "on_hand") and not self.may_be_available:
            self._find("expected_on_hand", known.EXPECTED)
            if key == "onhandcurrent" and not options.quantity_column:
                self.at.setdefault("expected_on_hand", quantity)
        self.is_ours = "expectedonhand" in self._keys or "lowstockthreshold" in self._keys
        if self._keys[self.at["sku"]] == "sku" and key == "onhand":
            for use in (*_DETAILS, *_OF_AN_EXPORT):
                self._find(use, known.names(use))
        otherwise = self.at.get("expected_on_hand") if key == "onhandnew" else None
        self.sources = [Source(quantity, otherwise, self._location_in_heading(quantity, places))]

    def _check_rivals(self, quantity: int) -> None:
        options, key = self._options, self._keys[quantity]
        is_weak = key in known.WEAK and not options.quantity_column
        if is_weak and (rivals := self.unread(known.mentions_quantity)):
            raise self._doubt("quantity", quantity, rivals[0])
        if options.quantity_is or key in known.ON_HAND or "avail" in key:
            return
        for at, other in enumerate(self._keys):
            if any(other in rank for rank in known.RECEIVED):
                raise BadFile(
                    f"With the column {self.named(at)}, the file could be a delivery, to add to "
                    f"the stock, or {self.named(quantity)} could be all that is on hand. "
                    "Say with `quantity_is` whether its figures are `received` or `on_hand`.",
                    self.row,
                )

    def _location_in_heading(self, quantity: int, places: Places) -> str:
        options, heading = self._options, self.headings[quantity]
        if options.location or "location" in self.at:
            return ""
        if options.quantity_column:
            if square := known.squares_quantity(heading):
                return square[2]
            is_plain = any(self._keys[quantity] in rank for rank in known.QUANTITY)
            return heading if places.knows(heading) and not is_plain else ""
        for at, other in enumerate(self.headings):
            if places.knows(other) and at not in self.at.values():
                raise self._doubt("quantity", quantity, at)
        return ""

    def _squares(self) -> list[Source]:
        found: dict[str, dict[str, int]] = {}
        for at, heading in enumerate(self.headings):
            if square := known.squares_quantity(heading.strip()):
                check_decoded(heading, self.row)
                first = found.setdefault(square[2], {}).setdefault(square[1].lower(), at)
                if first != at:
                    raise self._doubt("quantity", first, at)
        is_received = self._options.quantity_is == "received"
        return [
            Source(pair["new"], None if is_received else pair.get("current"), location)
            if "new" in pair
            else Source(pair["current"], None, location)
            for location, pair in found.items()
        ]

    def _bare_locations(self, places: Places) -> list[Source]:
        """In any file but Shopify's inventory export, they could be prices or weights."""
        keys = self._keys
        self.may_be_available = "handle" in keys
        may_be_new = {"handle", "sku"} <= set(keys) and any(map(known.is_shopifys_option, keys))
        sources, unread = [], []
        for at, heading in enumerate(self.headings):
            if at in self.at.values() or not heading.strip() or known.is_shopifys_own(keys[at]):
                continue
            check_decoded(heading, self.row)
            if (is_known := places.knows(heading)) or may_be_new:
                sources.append(Source(at, None, heading, may_be_notes=not is_known))
            else:
                unread.append(f"The column {shown(heading)} is no location, and was not read.")
        if sources:
            self.warnings = [RowNote(self.row, message) for message in unread]
        return sources
