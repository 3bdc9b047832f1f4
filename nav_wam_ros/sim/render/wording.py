"""Instructions that pick out one person by their clothes."""

from collections.abc import Sequence

from nav_wam_ros.sim.render.outfits import Outfit, alike
from nav_wam_ros.sim.render.paint import Rng, pick
from nav_wam_ros.sim.world import Split

TEMPLATES: dict[Split, tuple[str, ...]] = {
    "train": (
        *["follow the {who} in {the_clothes}"] * 6,
        "follow the {who} wearing {a_clothes}",
        "follow the {who} with {the_clothes}",
        "follow that {who} in {a_clothes}",
        "please follow the {who} in {the_clothes}",
        "stay with the {who} in {the_clothes}",
        "stay behind the {who} wearing {a_clothes}",
        "keep up with the {who} in {the_clothes}",
        "keep following the {who} dressed in {a_clothes}",
        "walk behind the {who} in {the_clothes}",
        "go after the {who} with {the_clothes}",
        "track the {who} wearing {a_clothes}",
        "find the {who} in {the_clothes} and follow them",
        "the {who} in {the_clothes}",
    ),
    "test": (
        "follow the {who} who is wearing {a_clothes}",
        "follow along behind the {who} in {the_clothes}",
        "stay close to the {who} in {the_clothes}",
        "keep pace with the {who} wearing {a_clothes}",
        "go with the {who} in {the_clothes}",
        "trail the {who} who has {a_clothes} on",
    ),
}
_PEOPLE = {
    "man": ("man", "man", "man", "person", "person", "guy"),
    "woman": ("woman", "woman", "woman", "person", "person", "lady"),
    None: ("person",),
}
_GARMENTS = {
    "t-shirt": ("{} t-shirt", "{} shirt", "{} top"),
    "long sleeves": ("{} top", "{} top", "{} shirt", "{} sweater", "{} long-sleeved top"),
    "jacket": ("{} jacket", "{} jacket", "{} coat", "{} top"),
    "hoodie": ("{} hoodie", "{} hoodie", "{} hooded jacket", "{} top"),
    "long coat": ("long {} coat", "{} coat"),
    "dress": ("{} dress",),
    "trousers": ("{} trousers", "{} trousers", "{} pants"),
    "shorts": ("{} shorts",),
    "skirt": ("{} skirt",),
}


def describe(rng: Rng, outfits: Sequence[Outfit], split: Split) -> str:
    """An instruction to follow the wearer of `outfits[0]` that fits none of the others."""
    target, others = outfits[0], outfits[1:]
    top = pick(rng, _GARMENTS[target.cut.top]).format(target.top)
    bottom = pick(rng, _GARMENTS[target.cut.bottom]).format(target.bottom)
    options = [[top, bottom]] * 2
    if not any(alike(target.top, other.top) for other in others):
        options += [[top]] * 4
        extras = (("hat", target.hat), ("backpack", target.backpack))
        options += [[top, f"{colour} {name}"] for name, colour in extras if colour]
    garments = [top] if target.cut.top == "dress" else pick(rng, options)
    return pick(rng, TEMPLATES[split]).format(
        who=pick(rng, _PEOPLE[target.cut.sex]),
        the_clothes="the " + " and ".join(garments),
        a_clothes=" and ".join(_indefinite(garment) for garment in garments),
    )


def _indefinite(garment: str) -> str:
    if garment.endswith("s") and not garment.endswith("dress"):
        return garment
    return f"{'an' if garment[0] in 'aeiou' else 'a'} {garment}"
