package membership

import (
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	// tick paces the comparison of rosters, one member at a time. It bounds how
	// late news can be when it cannot travel directly, and sets the idle traffic.
	tick = 500 * time.Millisecond
	// announceGap, for each live member, is the least time between two
	// announcements. It caps a peer at 100 messages a second in any cluster.
	announceGap = 10 * time.Millisecond
	// contactTimeout is how long a member may take to answer. It is added to the
	// time to notice a silent crash; shorter, and a loaded peer is called failed.
	contactTimeout = 2 * time.Second
	// redialSoon and redialLate pace calls to members that gossip has lost:
	// the first while the loss is recent, the second for ever after.
	redialSoon = time.Second
	redialLate = 3 * time.Second
	recentLoss = time.Minute
	// A tick allows minRedials redials, or enough to go through all members in
	// ticksPerRound ticks. Unbounded, redials would deepen the overload that caused them.
	minRedials    = 3
	ticksPerRound = 10
	// trustFor is how long a member that gossip has lost stays alive, unless a call fails first.
	trustFor = redialSoon + tick + contactTimeout
	// trustAnswer is the same after an answer. It outlasts a whole round of redials, which is
	// what a member may have to wait when all have started at once.
	trustAnswer = redialSoon + ticksPerRound*tick + contactTimeout
	// spreadTimeout is how long a command or a farewell waits for a silent member.
	spreadTimeout = time.Second
	// resyncGrace is how long Resync waits for the others once one member has answered.
	resyncGrace   = 200 * time.Millisecond
	startPatience = 3 * time.Second
	// saveGap spares the disk while holdings change several times a second.
	saveGap = time.Second
	// addressCheck paces the look at this machine's own address.
	addressCheck = 2 * time.Second
)

// longAgo stamps news that others have known for some time.
var longAgo time.Time

func gossipSettings() *memberlist.Config {
	c := memberlist.DefaultLANConfig()
	// A crash is suspected within a probe or two, and declared after
	// 4 × max(1, log₁₀ members) probes, or twice that if nobody confirms it.
	c.ProbeInterval = 500 * time.Millisecond
	c.ProbeTimeout = 250 * time.Millisecond
	c.SuspicionMult = 4
	c.SuspicionMaxTimeoutMult = 2
	// A peer that misses acknowledgements slows its probes by up to this factor.
	// A starved peer then accuses fewer healthy ones, and notices real crashes later.
	c.AwarenessMaxMultiplier = 8
	// Arrivals are announced directly, so gossip need not wake an idle peer more often.
	c.GossipInterval = 200 * time.Millisecond
	c.RetransmitMult = 6 // enough at 20% loss
	// A full exchange costs a handshake and about 200 bytes a member, each way.
	c.PushPullInterval = 10 * time.Second
	c.TCPTimeout = 3 * time.Second
	c.EnableCompression = false // It costs each packet far more time than it saves bytes.
	return c
}
