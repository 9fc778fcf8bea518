"""Node selection for federated learning (Yan et al., 2023), and its rivals."""

AGENTS = {
    "fedavg": "yan.rivals:FedAvg",
    "fedprox": "yan.rivals:FedProx",
    "fastest-first": "yan.rivals:FastestFirst",
    "credible-first": "yan.rivals:CredibleFirst",
}
LEARNERS = {"yan-reinforce": "yan.learner:Reinforce"}
KINDS = {"yan": "yan.selection:TrainedSelector"}
