"""Words for the reader and the landmark head to learn from, beyond those of the simulator.

A * stands for any thing, a # for a person and an @ for a garment.
"""

from nav_wam_ros.sim.directions import names


def _listed(entries: str) -> list[str]:
    return entries.split("|")


THINGS = _listed(
    "lift|elevator|stairs|staircase|window|mirror|painting|poster|clock|sink|oven|stove|toilet"
    "|bathtub|shower|counter|reception desk|printer|photocopier|whiteboard|blackboard|locker"
    "|radiator|fireplace|curtain|rug|carpet|mat|fountain|statue|gate|fence|hedge|bush|wall"
    "|bus stop|kiosk|fire extinguisher|exit sign|water cooler|coffee machine|microwave|dishwasher"
    "|wardrobe|coat rack|shopping cart|trolley|pallet|forklift|truck|van|bus|scooter|motorbike"
    "|wheelchair|pram|umbrella|parasol|tent|swing|slide|pond|bridge|rock|flag|mailbox|phone box"
    "|cash machine|ticket machine|traffic light|street light|basket|suitcase|backpack|ball|guitar"
    "|drum|speaker|computer|laptop|projector|aquarium|vase|bucket|broom|vacuum cleaner"
    "|charging dock|robot arm|conveyor belt|workbench|toolbox|server rack|treadmill|pool table"
    "|bar|stall|shed|garage|greenhouse|kitchen|bedroom|office|lobby|entrance|exit|ramp|railing"
    "|escalator|checkout|display case|notice board|dog bowl|cat tree|toy|cushion|blanket|towel"
    "|lantern|sculpture|goal post|basketball hoop|barbecue|grill|hose|wheelbarrow|lawn mower"
    "|flower bed|sandpit|gazebo|map|menu|easel|safe|end of the corridor|far wall|corner"
    "|top of the ramp|row of lockers|pile of books|stack of tyres"
)

ADJECTIVES = _listed(
    "big|small|large|little|tall|short|old|new|wooden|metal|glass|plastic|leather|round|square"
    "|red|blue|green|yellow|orange|purple|pink|black|white|grey|brown|beige|dark|light blue"
    "|bright red|dark green|big red|tall white|striped|broken|empty|nearest|first|next|other"
)

ASIDES = _listed(
    "next to the *|by the *|near the *|beside the *|in the corner|against the wall|under the *"
    "|at the end of the hall|across the room|over there|with the * on it"
    "|in the middle of the room|opposite the *|in the next room|that you can see|outside"
    "|3 metres away"
)

FILLERS = _listed(
    "go down the corridor|walk along the hallway|cross the room|keep going|follow the path"
    "|follow the corridor|walk a few steps|drive 3 metres|go on for two meters|move slowly"
    "|avoid the *|do not touch the *|watch out for the *|mind the *|cross the yard|carry on"
)

MOVING = _listed(
    "stroll|amble|march|trundle|cruise|hurry|dash|inch|edge|nose|coast|zip|push|plough|creep|crawl"
    "|glide|scoot|shuffle|trek|hike|motor|race|rush|speed|nip|pop|cut|cross|forge|venture|journey"
    "|trot|jog|sail|float|ease|track|plod|power|barrel|beeline|thread|weave|work your way"
    "|find your way|start off|head off|head on|move along|push on|get going|get yourself|set out"
    "|keep moving|go right on|strike out|take a walk|have a stroll|take a trip|pick a path"
)

TURNING = _listed(
    "fork|branch|angle|hook|cut|peel|tack|pivot|bank|curve|bend|swerve|swivel|twist|point"
    "|lean|corner|break|dart|drift|shift|loop|circle|arc|round|jog|pull|aim|slant|double|flip"
)

HALTING = _listed(
    "dock|land|pause|park|park up|pull in|pull over|draw up|brake|freeze|settle|sit|linger|idle"
    "|hold|hold still|stand by|end up|wind up|station yourself|take a break|have a rest|arrive"
    "|call it a day|make a stop|come to a standstill|take up position|the route is over|meet me"
)

_SYNONYMS = {
    "doorway": "archway|door opening|entryway|portal|front door|side door|wide doorway|doors",
    "table": "kitchen table|coffee table|work table|side table|wooden desk|picnic table",
    "sofa": "loveseat|divan|lounge sofa|two-seater|big couch|chesterfield|sectional",
    "cabinet": "drawers|bureau|credenza|commode|filing cabinet|storage unit|buffet|chest",
    "shelf": "rack|book rack|bookshelves|wall unit|shelving|storage rack|set of shelves",
    "chair": "office chair|kitchen chair|stool|armchair|desk chair|side chair",
    "crate": "carton|cardboard box|shipping box|cargo box|packing case|storage crate|container",
    "bench": "garden bench|street bench|pew|bench seat|public bench",
    "fridge": "icebox|cooler|deep freeze|kitchen fridge|tall refrigerator",
    "washing machine": "tumble dryer|clothes washer|front loader|washer dryer",
    "vending machine": "soda machine|candy machine|dispenser|food machine|cola machine",
    "television": "telly|monitor|flat screen|television set|display|tv screen",
    "piano": "keyboard|grand piano|organ|pianoforte|player piano",
    "bed": "single bed|cot|mattress|queen bed|bunk|guest bed",
    "ladder": "steps|folding ladder|painter's ladder|pair of steps",
    "car": "sedan|hatchback|parked car|motor car|auto|taxi|suv",
    "bicycle": "cycle|mountain bike|road bike|pedal bike|city bike",
    "pillar": "support column|stone pillar|concrete column|pier|support",
    "plant": "planter|fern|indoor plant|shrub|green plant|plant pot|palm",
    "bin": "dustbin|wastebasket|litter bin|trash bin|wheelie bin|recycling bin",
    "tree": "oak|trunk|sapling|leafy tree|maple|street tree",
    "bollard": "stake|pole|parking post|barrier post|stanchion",
    "floor lamp": "light|reading lamp|lampshade|tall lamp|lamp stand|uplighter",
    "traffic cone": "pylon|safety cone|construction cone|warning cone",
    "fire hydrant": "fire plug|street hydrant|standpipe",
    "barrel": "cask|oil drum|wine barrel|water butt|beer barrel",
    "stop sign": "sign|street sign|signpost|warning sign|sign board",
}
"""More names for the simulator's kinds of thing. None is one of the test split's."""

WAYS_OUT = _listed("leave *|exit *|go out of *|walk out of *|get out of *")

OPENINGS = _listed(
    "please |robot, |first |first, |can you |could you please |i want you to |now |ok, "
    "|hey robot |from here, |to begin with, |start by looking around, then |you need to |1. "
)

CLOSINGS = _listed(".|.|.|!| please|, thanks|?| and stop|, then stop| and wait|. stop there.")

ENDLESS = _listed(
    "go down the corridor|keep going|walk along the hallway|drive 3 metres|go on for two meters"
    "|go forward 5 m|move ahead a bit|walk ten steps|drive around|explore|follow the path"
    "|go straight|keep driving straight on|back up|go backwards|go somewhere|follow the corridor"
)

IDLE = _listed(
    "stop|wait|stay here|do not move|hello|what time is it|do not go to the *|don't go near the *"
    "|never drive to the *|stay away from the *|avoid the *|dance|sit down|thank you|do nothing"
    "|pick up the *|open the *|where is the *|asdf qwerty|go|don't turn left|do not turn right"
)

LATER = _listed(
    "$ after passing *|$ via *|$ after you reach *|$, but first go to *|$ by way of *"
    "|$ once you have been to *|before you $, visit *"
)
"""$ is a clause whose landmark comes after *."""

FOLLOWING = _listed(
    "follow #|follow #|follow #|follow #|#|go to #|go after #|walk with #|stay near #|track #"
    "|chase #|keep up with #|approach #|find # and follow them|tail #|accompany #|stick with #"
    "|go behind #|turn left and follow #|follow # to the *|follow # through the door|don't lose #"
    "|shadow #"
)

PEOPLE = _listed(
    "the man|the woman|the person|the guy|the lady|the boy|the girl|the child|the nurse"
    "|the worker|that man|this woman|someone|my friend|the old man|the tall woman|the guard"
    "|whoever is"
)

LOOKS = _listed(
    "in the @ |wearing a @ |with the @ |in a @ |who has a @ |dressed in @ |carrying a @ "
)

CLOTHES = _listed(
    "top|shirt|jacket|coat|hoodie|dress|jeans|trousers|hat|cap|scarf|vest|sweater|uniform|bag"
    "|blazer|raincoat|shorts|backpack|umbrella|face mask|overalls|t-shirt and black pants"
)

NOBODY = _listed(
    "follow me|come with me|walk with me|stay with me|follow us|follow the nearest person|me"
    "|come along|follow|follow him|follow her|follow the person|keep following me|stay behind me"
)


def train_names(kind: str) -> list[str]:
    """All that a thing of this `kind` is called in training."""
    return names(kind, "train") + _listed(_SYNONYMS[kind])
