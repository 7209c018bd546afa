# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""How the families of models say which layers have experts, and moe.layers where none does."""

import pytest

from test_moe_files import Files

pytestmark = pytest.mark.host_only

SIX = {"num_hidden_layers": 6, "hidden_size": 64, "num_experts": 8, "num_experts_per_tok": 2}
OTHER = {**SIX, "num_hidden_layers": 2, "hidden_size": 32}
UNCOUNTED = {"num_hidden_layers": None}


@pytest.fixture
def files(linkmmu, tmp_path):
    return Files(linkmmu, tmp_path)


@pytest.mark.parametrize("model", [
    {"llm_config": SIX, "vision_config": OTHER, "select_layer": -1},
    {"language_config": SIX, **SIX},
    {"talker_config": {"text_config": OTHER},
     "thinker_config": {"audio_config": {"num_hidden_layers": 2}, "text_config": SIX}},
    {"model": {"backbone": SIX, "mtp_config": OTHER}, "codec": {"num_layers": 3}},
    {"text_config": {"vocab_size": 9}, **SIX},
    {"vision_language_config": SIX, "vision_config": OTHER},
    {"text_encoder": OTHER, "decoder": SIX},
    {"text_config": {**SIX, "moe_layer_freq": 1}, "moe_layer_freq": 1, "mlp_connector_layers": 2,
     "vision_config": {"moe_layers": [1]}, "codec": {"num_layers": 3, "dense_layers": 1}},
    {"dim": 64, "n_layers": 6, "moe_args": {"num_experts": 8, "top_k": 2}},
    {"dim": 64, "n_layers": 6, "top_k": 50, "router": {"n_experts": 8, "top_k": 2}},
    {"d_model": 64, "n_layers": 6,
     "ffn_config": {"moe_num_experts": 8, "moe_top_k": 2, "top_k": 50}},
    {"num_layers": 6, "hidden_size": 64, "num_moe_experts": 8, "moe_router_topk": 2},
    {**SIX, "num_experts_per_tok": None, "top_k_experts": 2, "enable_moe_block": True},
    {**SIX, "num_experts": [8] * 6, "num_experts_per_tok": None, "moe_topk": [2] * 6,
     "n_group": False, "topk_group": False},
    {**SIX, "n_group": 4, "topk_group": 1, "group_limited_greedy": False},
    {**SIX, "hidden_size": 256, "latent_moe_hidden_size": 64},
])
def test_the_language_model_is_found(files, model):
    assert tuple(files.run(model=model)["model"].values())[1:] == (6, 6, 64, 8, 2, 1, 1)


@pytest.mark.parametrize("keys, layers", [
    ({"first_k_dense_replace": 1, "moe_layer_freq": 2}, [2, 4]),
    ({"moe_layer_freq": [0, 0, 1, 0, 1, 1]}, [2, 4, 5]),
    ({"decoder_sparse_step": 2}, [1, 3, 5]),
    ({"mlp_only_layers": [2, 5]}, [0, 1, 3, 4]),
    ({"moe_layer_num_skipped": 4}, [4, 5]),
    ({"dense_mlp_idx": 2}, [2, 3, 4, 5]),
    ({"is_moe_layer": [False] + [True] * 5, "first_last_k_dense_replace": 1}, [1, 2, 3, 4, 5]),
    ({"mlp_layer_types": ["dense"] * 3 + ["sparse", "dense", "sparse", "sparse"]}, [3, 5]),
    ({"mlp_layer_types": ["dense", "hash_moe", "moe"], **UNCOUNTED}, [1, 2]),
    ({"layers_block_type": ["mamba", "moe", "attention", "mlp", "moe"], **UNCOUNTED}, [1, 4]),
    ({"layer_types": ["linear_attention", "moe"] * 3}, [1, 3, 5]),
    ({"hybrid_override_pattern": "ME*-EM"}, [1, 4]),
    ({"hybrid_override_pattern": "MEM*EME", **UNCOUNTED}, [1, 4, 6]),
    ({"hybrid_layer_pattern": "MEMEM*"}, [1, 3]),
    ({"moe_layer_start_index": 1, "moe_layer_end_index": 4, "moe_layer_interval": 1}, [1, 2, 3, 4]),
    ({"moe_layer_start_index": 2, "moe_layer_end_index": -1, "moe_layer_interval": 2}, [3, 5]),
    ({"moe_layer_start_index": [3, 1], "moe_layer_end_index": [7, 6]}, [3, 4, 5]),
    ({"expert_layer_period": 2, "expert_layer_offset": 1}, [1, 3, 5]),
    ({"expert_layer_period": 4, "expert_layer_offset": 0}, [0, 4]),
    ({"moe_layers_enum": "2,3, 5", "moe_every_n_layer": 1, "moe_layer_offset": 0}, [2, 3, 5]),
    ({"moe_layer_list": [3, 4]}, [3, 4]),
    ({"moe_layers": [5, 0], "first_k_dense_replace": 1, "expert_layer_period": 5}, [0, 5]),
])
def test_which_layers_have_experts(files, keys, layers):
    assert files.layers(model={**SIX, **keys}) == layers


def test_keys_of_other_things_do_no_harm(files):
    assert files.layers(model={
        **SIX, "layer_types": ["deepseek_sparse_attention", "full_attention"] * 3,
        "layers_block_type": ["mamba", "attention"] * 3, "hybrid_layer_pattern": [0, 1] * 3,
        "layer_norm_epsilon": 1e-5, "max_window_layers": 6, "num_nextn_predict_layers": 1,
        "mtp_layers_block_type": ["attention", "moe"], "attn_layer_period": 8,
        "no_rope_layers": [1] * 6, "num_kv_shared_layers": 2, "hidden_size_per_layer_input": 8,
        "full_attention_interval": 4, "global_attn_every_n_layers": 4, "layer_group_size": 5,
        "num_hash_layers": 3, "local_layer_ids": [0, 1], "index_topk_pattern": "FSSFSS",
        "dense_list": [4096, 0], "moe_intermediate_size": [32] * 6, "num_shared_expert": [1] * 6,
        "dense_intermediate_size": 96, "block_mlp_init_scale": 1, "mlp_only_layers": [],
        "moe_layer_recompute": True, "sliding_window_pattern": "LLLG", "top_k": 50,
        "linear_attn_config": {"kda_layers": [1, 2]}, "dense_layer_ids": None,
    }) == list(range(6))


@pytest.mark.parametrize("key, value", [
    ("dense_layer_ids", [0, 1]), ("num_moe_layers", 4), ("moe_every_n", 2), ("n_dense", 2),
    ("first_last_k_dense_replace", 1), ("sparse_start", 2), ("firstLayerDense", True),
    ("MoELayerStride", 2), ("use_moe_in", [0, 1] * 3), ("layer_plan", "DDSSSS"),
    ("skipped_layers", 2), ("kinds", ["dense", "moe"] * 3), ("hybrid_pattern", "MEMEME"),
    ("block_configs", [{"block_type": "moe"}] * 6), ("moe_schedule", "odd"),
    ("expert_layer_period", 2), ("expert_layer_offset", 1), ("moe_layer_freq", "[0]*2+[1]*4"),
    ("moe_layer_freq", [0, 1, 2, 1, 1, 1]), ("layers_block_type", ["moe"] * 3),
    ("layer_types", ["attention", "attention_moe"] * 3), ("layer_types", ["dense", "sparse"] * 3),
    ("mlp_layer_types", ["sparse", "shared"] * 3), ("hybrid_override_pattern", "MEMEMX"),
    ("hybrid_override_pattern", "ME"), ("moe_layers_enum", "2-5"), ("moe_layer_list", [3, 6]),
    ("num_hidden_layers", None), ("shared_expert_only_layers", [0, 1]), ("routing_interval", 2),
    ("moe_at", "1,3,5"),
])
def test_a_key_that_is_not_understood_asks_for_the_count(files, key, value):
    model = {**SIX, key: value}
    message = files.refusal(model=model)
    assert key in message and "moe.layers" in message
    run = files.run(model=model, layers=4)
    assert (len(run["layers"]), run["model"]["moe_layers"]) == (4, 4)
    assert run["model"]["moe_layers_given"]


def test_such_a_key_is_also_seen_in_a_section(files):
    assert "interval" in files.refusal(
        model={"text_config": {**SIX, "moe_config": {"interval": 3}}})


@pytest.mark.parametrize("key, value", [
    ("first_k_dense_replace", 2), ("mlp_only_layers", [0]), ("dense_layer_ids", [0, 1])])
def test_a_key_beside_the_model_or_below_it_asks_for_the_count(files, key, value):
    for model in ({"text_config": SIX, key: value}, {**SIX, "arch": {key: value}},
                  {"thinker_config": {"text_config": SIX, "arch": {key: value}}}):
        message = files.refusal(model=model)
        assert key in message and "moe.layers" in message
        assert files.run(model=model, layers=4)["model"]["moe_layers"] == 4


@pytest.mark.parametrize("keys", [{"dense_mlp_idx": 1}, {"dense_layer_ids": [0]}])
def test_each_layer_that_is_run_sends_its_bytes(files, linkmmu, keys):
    model = files.path("model", {**SIX, "hidden_size": 1024, **keys})
    command = ["run", "moe", "--model", model, "--tokens", 8, "--gpus", 4, "--steps", 1]
    for count in 1, 5:
        run = linkmmu.json(*command, "--verify", "--set", f"moe.layers={count}",
                           "--set", "moe.reuse=false")
        assert (run["bytes_sent"], run["size"]) == (count * 147456, count * 8 * 2 * 1024 * 3)
    assert "moe.layers is 7" in linkmmu.refuses(*command, "--set", "moe.layers=7")
