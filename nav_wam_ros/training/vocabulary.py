"""Words for the reader and the landmark head to learn from, beyond those of the simulator.

A * stands for any thing, a # for a person and an @ for a garment.
"""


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
