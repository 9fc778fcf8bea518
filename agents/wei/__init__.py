"""Actor-critic offloading with rate allocation (Wei et al., 2022), and its rivals."""

AGENTS = {
    "metered": "wei.meter:Metered",
    "marginal-cost": "wei.marginal:MarginalCost",
    "best-batch": "wei.searching:BestBatch",
    "gto": "wei.searching:Gto",
    "bwoa": "wei.searching:Bwoa",
    "eegwo": "wei.searching:Eegwo",
    "avoa": "wei.searching:Avoa",
    "dtbo": "wei.searching:Dtbo",
}
LEARNERS = {"wei-aac": "wei.learners:ActorCritic", "wei-dqn": "wei.learners:Dqn"}
KINDS = {"wei": "wei.acting:TrainedActor"}
