"""From a stable-baselines3 model to an agent or a policy folder."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from edgelark.agents.envs.environments import ControlEnv, OffloadEnv
from edgelark.agents.envs.sampling import SampleEnv
from edgelark.agents.learning.acting import policy_on
from edgelark.agents.learning.network import ACTIVATIONS
from edgelark.agents.learning.predicting import Controlling, Deciding, Sampling
from edgelark.agents.learning.training import refuse_others_files
from edgelark.agents.policy import SETTINGS, WEIGHTS, Policy, Tensors
from edgelark.agents.registry import make_agent
from edgelark.simcore.api import Agent, InputError

Env = OffloadEnv | ControlEnv | SampleEnv


def _environment(model: Any, env: Any) -> tuple[Env, Any]:
    """Return the scenario's environment inside any wrappers, and any VecNormalize among them."""
    from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

    if (env := model.get_env() if env is None else env) is None:
        raise InputError("The model has no environment. Give the one that it was trained in.")
    normaliser = model.get_vec_normalize_env()
    if isinstance(env, VecEnv):
        normaliser = unwrap_vec_normalize(env) or normaliser
        env = env.get_attr("twin", indices=0)[0]
    if not isinstance(inner := env.unwrapped, Env):
        raise InputError("The model was not trained in one of Edgelark's environments.")
    if (model.observation_space, model.action_space) != (
        inner.observation_space,
        inner.action_space,
    ):
        raise InputError(
            "The model's spaces are not the environment's. Give the environment's own observe "
            "and act in place of wrappers that change them."
        )
    return inner, normaliser if normaliser and normaliser.norm_obs else None


def as_agent(model: Any, env: Any = None) -> Agent:
    """Return an agent that asks a stable-baselines3 model for its deterministic actions.

    Args:
        model: Any model that was trained on an environment of Edgelark's.
        env: Its environment, if the model was loaded without one.
    """
    inner, normaliser = _environment(model, env)

    takes_masks = "action_masks" in inspect.signature(model.predict).parameters

    def predict(observation: Any, mask: Any = None) -> Any:
        observation = normaliser.normalize_obs(observation) if normaliser else observation
        masks = {"action_masks": mask} if takes_masks else {}
        return model.predict(observation, deterministic=True, **masks)[0]

    if isinstance(inner, OffloadEnv):
        return Deciding(predict, inner)
    kind = Sampling if isinstance(inner, SampleEnv) else Controlling
    return kind(predict, inner, make_agent(inner.placement))


def export(model: Any, folder: str | Path, env: Any = None, *, force: bool = False) -> Path:
    """Write a stable-baselines3 model as a policy folder, which then runs without torch.

    The folder has any `VecNormalize` statistics. A model from Control-v0 keeps its number of
    devices, and one from Sample-v0 cannot be exported.

    Args:
        model: One with an `MlpPolicy`, on the built-in observations and actions.
        folder: The folder to write.
        env: Its environment, if the model was loaded without one.
        force: Replace an earlier policy there.
    """
    refuse_others_files(Path(folder), (SETTINGS, WEIGHTS))
    if Path(folder, SETTINGS).exists() and not force:
        raise InputError(f"{folder} already holds a policy. Choose another, or give force=True.")
    inner, normaliser = _environment(model, env)
    if inner.own_observe or inner.own_act:
        raise InputError("export cannot keep your observe or act. Use train, or as_agent(model).")
    policy = to_policy(model, inner)
    if normaliser:
        policy.tensors["input.mean"] = normaliser.obs_rms.mean
        policy.tensors["input.std"] = np.sqrt(normaliser.obs_rms.var + normaliser.epsilon)
        policy.tensors["input.clip"] = np.array([normaliser.clip_obs])
    policy.agent()
    return policy.save(folder)


def to_policy(model: Any, env: Env) -> Policy:
    from torch.nn import Sequential, Tanh

    net = model.policy
    if isinstance(env, SampleEnv) and not (env.own_observe or env.own_act):
        return _scoring_policy(model, env)
    if hasattr(net, "q_net"):
        head, layers = net.q_net, [*net.q_net.q_net]
    elif hasattr(net, "mlp_extractor"):
        head, layers = net, [*net.mlp_extractor.policy_net, net.action_net]
        layers += [Tanh()] * net.squash_output
    elif hasattr(net.actor, "latent_pi"):  # SAC
        mean = net.actor.mu  # which use_sde clips
        means = mean if isinstance(mean, Sequential) else [mean]
        head, layers = net.actor, [*net.actor.latent_pi, *means, Tanh()]
    else:
        head, layers = net.actor, [*net.actor.mu]
    if type(head.features_extractor).__name__ != "FlattenExtractor" or hasattr(net, "lstm_actor"):
        raise InputError("Only an MlpPolicy can be exported. Use as_agent(model).")
    return policy_on(env, *from_torch(layers), algorithm=type(model).__name__)


def _scoring_policy(model: Any, env: SampleEnv) -> Policy:
    from edgelark.agents.learning.sb3.scoring import scores_of

    if not (found := scores_of(model.policy)):
        raise InputError("A policy folder holds a score for each source. Use as_agent(model).")
    scores = found[0]
    tensors, activations = from_torch(scores.network)
    tensors["direct"] = scores.direct.detach().cpu().numpy().copy()
    return policy_on(env, tensors, activations, algorithm=type(model).__name__)


def from_torch(modules: Iterable[Any]) -> tuple[Tensors, list[str]]:
    """Return the tensors and activations of torch layers that follow one another."""
    tensors: Tensors = {}
    activations: list[str] = []
    for module in modules:
        name = type(module).__name__
        if name == "Linear":
            tensors[f"weight.{len(activations)}"] = module.weight.detach().cpu().numpy().T.copy()
            tensors[f"bias.{len(activations)}"] = module.bias.detach().cpu().numpy().copy()
            activations.append("Identity")
        elif name == "Hardtanh" and activations[-1:] == ["Identity"]:
            # Shrink its range to ±1, and stretch it again in a layer of its own.
            middle = (module.max_val + module.min_val) / 2
            half, last = module.max_val - middle, len(activations) - 1
            tensors[f"weight.{last}"] /= half
            tensors[f"bias.{last}"] = bias = (tensors[f"bias.{last}"] - middle) / half
            tensors[f"weight.{last + 1}"] = half * np.eye(len(bias), dtype=bias.dtype)
            tensors[f"bias.{last + 1}"] = np.full_like(bias, middle)
            activations[-1:] = [name, "Identity"]
        elif name in ACTIVATIONS and activations[-1:] == ["Identity"]:
            activations[-1] = name
        else:
            raise InputError(f"A {name} layer cannot be exported. Use {', '.join(ACTIVATIONS)}.")
    return tensors, activations
