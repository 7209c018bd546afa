# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""linkmmu run moe, against sums that are worked out here."""

import json
import re

import pytest

SMALL = "tests/samples/moe_config.json"  # 3 MoE layers, 4 of 32 experts, from 2 of 4 groups
HIDDEN, TOP_K, LAYERS = 1024, 4, 3
PAGE = 2 << 20
NODE = 4
DIRECTIONS = {"dispatch": 1, "gather": 2}  # bytes for each element

DEEPSEEK_V3 = {"num_hidden_layers": 61, "first_k_dense_replace": 3, "hidden_size": 7168,
               "n_routed_experts": 256, "num_experts_per_tok": 8, "n_group": 8, "topk_group": 4}

host_only = pytest.mark.host_only


def arguments(gpus=8, tokens=16, settings="", model=SMALL):
    sets = [word for pair in settings.split() for word in ("--set", pair)]
    return ["moe", "--model", model, "--gpus", gpus, "--tokens", tokens, *sets]


@pytest.fixture
def moe(linkmmu):
    return lambda *args, backend=linkmmu.backend, **shape: linkmmu.json(
        "run", *arguments(**shape), *args, backend=backend)


@pytest.fixture
def config(tmp_path):
    def save(shape):
        (tmp_path / "config.json").write_text(json.dumps(shape))
        return tmp_path / "config.json"
    return save


def phases(run, step="first"):
    return [layer[step][name] for layer in run["moe"]["layers"] for name in DIRECTIONS]


def pages_under(ranges, page=PAGE):
    return len({number for start, size in ranges
                for number in range(start // page, (start + size - 1) // page + 1)})


def other_nodes(gpu, gpus):
    return [source for source in range(gpus) if source // NODE != gpu // NODE]


def check_deepseek_v3(run, tokens):
    rows = tokens * 8 // 64  # from each GPU to each
    pages = {name: [pages_under((source * rows * 7168 * width, rows * 7168 * width)
                                for source in other_nodes(gpu, 64)) for gpu in range(64)]
             for name, width in DIRECTIONS.items()}
    by_gpu = [sum(pair) for pair in zip(*pages.values())]

    assert [layer["layer"] for layer in run["moe"]["layers"]] == list(range(3, 61))
    assert run["size"] == 58 * tokens * 8 * 7168 * 3
    assert run["bytes_sent"] == 58 * 64 * 63 * rows * 7168 * 3
    assert run["bytes_translated"] == 58 * 64 * 60 * rows * 7168 * 3
    assert run["moe"]["pages_touched"] == {"pod": sum(by_gpu), "by_gpu": by_gpu}
    assert run["outcomes"]["walk"] == sum(by_gpu)
    for layer in run["moe"]["layers"]:
        for name, width in DIRECTIONS.items():
            assert layer["first"][name]["bytes_sent"] == 64 * 63 * rows * 7168 * width
            assert layer["first"][name]["pages_touched"] == sum(pages[name])


@host_only
def test_bytes_and_pages_of_deepseek_v3_on_64_gpus(moe, config):
    check_deepseek_v3(moe("--steps", 1, model=config(DEEPSEEK_V3), gpus=64, tokens=128), 128)


@host_only
def test_the_same_from_the_published_config(moe, shared_inputs):
    model = shared_inputs / "models" / "deepseek_v3_config.json"
    check_deepseek_v3(moe("--steps", 1, model=model, gpus=64, tokens=32), 32)


@host_only
@pytest.mark.parametrize("reuse", [True, False])
@pytest.mark.parametrize("layout", ["shared", "per-source"])
@pytest.mark.parametrize("buffers", ["packed", "slots"])
def test_pages_of_each_kind_of_buffer(moe, buffers, layout, reuse):
    gpus, tokens, experts_on_gpu, rows_to_expert = 8, 24, 4, 3
    run = moe(gpus=gpus, tokens=tokens,
              settings=f"page_size=4K moe.dispatch_bytes=0.375 moe.gather_bytes=1.5 "
                       f"moe.buffers={buffers} layout={layout} moe.reuse={reuse}")

    def pages(gpu, row):
        pitch = row * (tokens if buffers == "slots" else rows_to_expert)
        parts = [[(lane * pitch, rows_to_expert * row) for lane in range(experts_on_gpu)]] * gpus
        if layout == "per-source":
            return sum(pages_under(parts[source], 4096) for source in other_nodes(gpu, gpus))
        return pages_under([(source * experts_on_gpu * pitch + start, size)
                            for source in other_nodes(gpu, gpus)
                            for start, size in parts[source]], 4096)

    assert run["moe"]["pages_touched"]["by_gpu"] == [
        (pages(gpu, 384) + pages(gpu, 1536)) * (1 if reuse else LAYERS) for gpu in range(gpus)]
    assert run["bytes_sent"] == 2 * LAYERS * (gpus - 1) * tokens * TOP_K * (384 + 1536)


@host_only
@pytest.mark.parametrize("nic_page", ["2M", "4K"])
def test_a_nics_pages_are_touched_beside_its_gpus(moe, nic_page):
    run = moe(settings=f"node_gpus=1 domain_gpus=4 nic.page_size={nic_page}")
    assert run["link_mmus"]["nic"]["outcomes"]["walk"] > 0
    assert run["moe"]["pages_touched"]["pod"] == run["outcomes"]["walk"]


@host_only
def test_skewed_traffic_walks_once_for_each_page_touched(moe):
    run = moe("--routing", "zipf", "--steps", 3, gpus=12,
              settings="page_size=4K l2.entries=4096 l2.ways=full")
    assert run["outcomes"]["walk"] == run["moe"]["pages_touched"]["pod"]
    assert len(set(run["moe"]["pages_touched"]["by_gpu"])) > 4


@host_only
def test_a_layer_of_even_traffic_costs_what_an_alltoall_does(moe, linkmmu):
    dispatch = phases(moe(gpus=16, tokens=256))[0]
    alltoall = linkmmu.alltoall(16, 256 * TOP_K * HIDDEN)
    assert (dispatch["time_ns"], dispatch["ideal_time_ns"], dispatch["walks"]) == (
        alltoall["time_ns"], alltoall["ideal_time_ns"], alltoall["outcomes"]["walk"])


@host_only
def test_steps_layers_and_tokens_add_up(moe):
    run = moe("--steps", 3, "--routing", "zipf", settings="moe.reuse=false")
    assert run["first"]["outcomes"]["walk"] == 8 * 2 * LAYERS
    assert run["steady"]["outcomes"]["walk"] == 0
    assert run["bytes_sent"] == sum(phase["bytes_sent"]
                                    for phase in phases(run) + phases(run, "steady"))
    assert run["time_ns"] == pytest.approx(
        (run["first"]["time_ns"] + 2 * run["steady"]["time_ns"]) / 3)
    for step, count in ("first", 1), ("steady", 2):
        time, ideal = run[step]["time_ns"], run[step]["ideal_time_ns"]
        total = {name: sum(phase[name] for phase in phases(run, step))
                 for name in ("time_ns", "bytes_sent", "walks")}
        assert total["time_ns"] == pytest.approx(time)
        assert run["moe"]["per_token"][step] == pytest.approx({
            "time_ns": time / 16, "translation_ns": (time - ideal) / 16,
            "bytes_sent": total["bytes_sent"] / (count * 8 * 16),
            "walks": total["walks"] / (count * 8 * 16)})


@host_only
@pytest.mark.parametrize("args", [[], ["--steps", 3, "--warmup", 1]])
def test_the_head_shows_the_cold_and_the_steady_step(moe, linkmmu, args):
    run, text = moe(*args), linkmmu("run", *arguments(), *args, "--details").stdout
    for label, field in ("with translation", "time_ns"), ("slowdown", "slowdown"):
        assert list(map(float, re.findall(rf"{label} +([\d.]+)", text))) == pytest.approx(
            [run["first"][field], run["steady"][field]], rel=1e-3)


@host_only
def test_a_run_opens_with_what_translation_adds_and_fits_a_screen(moe, linkmmu):
    run, lines = moe(), linkmmu("run", *arguments()).stdout.splitlines()
    figures = re.findall(r"([\d.]+) (\w+) \(([\d.]+)%\)", " ".join(" ".join(lines[:2]).split()))
    assert len(figures) == 2 and len(lines) <= 24
    for (added, unit, share), step in zip(figures, (run["first"], run["steady"])):
        assert unit == "ns"
        assert float(added) == pytest.approx(step["time_ns"] - step["ideal_time_ns"], abs=0.06)
        assert float(share) == pytest.approx(100 * (step["slowdown"] - 1), abs=0.006)


@pytest.mark.parametrize("layers, allreduces", [("all", 2 + LAYERS), (1, 2 + 1)])
def test_tensor_parallelism_adds_its_all_reduces(moe, linkmmu, layers, allreduces):
    """The sample's first layer is dense."""
    words = ["--set", "node_gpus=1", "--set", f"moe.layers={layers}", "--verify"]
    plain, split = moe(*words, gpus=8), moe(*words, "--set", "moe.tensor_parallel=4", gpus=8)
    size = 4 * plain["moe"]["tokens"] * HIDDEN * 2
    one = linkmmu.json("run", "allreduce", "--gpus", 4, "--size", size, *words[:2], "--iters", 2)
    assert (split["moe"]["allreduces"]["count"], split["moe"]["allreduces"]["size"]) == (
        allreduces, size)
    assert split["bytes_sent"] == plain["bytes_sent"] + 2 * allreduces * one["bytes_sent"]
    assert split["bytes_verified"] == plain["bytes_verified"] + 2 * allreduces * 8 * size
    for field in "time_ns", "ideal_time_ns":
        assert split["steady"][field] == pytest.approx(
            plain["steady"][field] + allreduces * one["steady"][field], rel=1e-3)
    assert "moe.tensor_parallel" in linkmmu.refuses("run", *arguments(), "--set",
                                                    "moe.tensor_parallel=3")


@host_only
def test_steps_are_iterations(moe):
    assert moe("--steps", 3) == moe("--iters", 3)
    assert moe("--steps", 1, "--warmup", 1)["time_ns"] == moe()["steady"]["time_ns"]
    assert moe("--steps", 1, "--warmup", 1)["moe"]["steps"] == 1
    assert "steady" not in moe("--steps", 1)["moe"]["layers"][0]


@host_only
@pytest.mark.parametrize("gpus, experts_on_gpu", [(5, 7), (12, 3)])
def test_a_count_of_gpus_that_does_not_divide_the_experts(moe, gpus, experts_on_gpu):
    run = moe("--steps", 1, gpus=gpus)
    assert run["moe"]["layers"][0]["gpu_skew"] == pytest.approx(experts_on_gpu * gpus / 32)
    assert run["bytes_sent"] == LAYERS * (gpus - 1) * 16 * TOP_K * HIDDEN * 3


@host_only
def test_copies_of_an_expert_share_its_tokens(moe):
    run = moe("--steps", 1, gpus=64)
    assert run["moe"]["layers"][0]["gpu_skew"] == 1
    assert run["bytes_sent"] == LAYERS * 63 * 16 * TOP_K * HIDDEN * 3


@host_only
@pytest.mark.parametrize("routing", ["uniform", "zipf", "tests/samples/moe_counts.csv"])
def test_a_token_takes_different_experts_from_few_groups(moe, config, routing):
    def rows_of_a_token(gpus, model=SMALL):
        run = moe("--verify", "--steps", 1, "--routing", routing, gpus=gpus, model=model,
                  settings="moe.send=per-gpu moe.zipf=2")
        return run["bytes_verified"] / (LAYERS * gpus * 16 * HIDDEN * 3)

    unlimited = {"num_hidden_layers": 4, "first_k_dense_replace": 1, "hidden_size": HIDDEN,
                 "num_experts": 32, "num_experts_per_tok": TOP_K}
    assert rows_of_a_token(32) == TOP_K  # an expert on each GPU
    assert 1 < rows_of_a_token(4) <= 2 < rows_of_a_token(4, config(unlimited))  # a group on each


@host_only
@pytest.mark.parametrize("exponent", [0, 0.5, 0.75])
def test_the_skew_of_zipf(moe, exponent):
    run = moe("--routing", "zipf", tokens=2048,
              settings=f"moe.zipf={exponent} moe.dispatch_bytes=0.001 moe.gather_bytes=0.001")
    wanted = 32 / sum(rank ** -exponent for rank in range(1, 33))
    assert run["moe"]["routing"] == {"kind": "zipf", "capped_layers": 0}
    assert [layer["expert_skew"] for layer in run["moe"]["layers"]] == pytest.approx(
        [wanted] * LAYERS, rel=0.05)


@host_only
def test_a_skew_that_no_router_can_have_is_capped_and_named(moe, linkmmu):
    run = moe("--routing", "zipf", settings="moe.zipf=8")
    assert run["moe"]["routing"]["capped_layers"] == LAYERS
    assert all(4 < layer["expert_skew"] <= 32 / TOP_K for layer in run["moe"]["layers"])
    assert "Capped in 3 of 3 layers" in linkmmu(
        "run", *arguments(settings="moe.zipf=8"), "--routing", "zipf").stdout


@host_only
def test_only_the_seed_changes_the_routing(moe):
    run = moe("--routing", "zipf", "--workers", 1)
    assert run == moe("--routing", "zipf", "--workers", 3)
    assert phases(run) == phases(moe("--routing", "zipf", "--steps", 1))
    assert run["bytes_sent"] != moe("--routing", "zipf", settings="seed=2")["bytes_sent"]


@host_only
def test_compute_time_is_the_lead_of_warming_and_no_part_of_the_time(moe):
    def waits(*args, settings=""):
        run = moe("--warm", "pretranslate", *args, settings=settings)
        return [phase["time_ns"] - phase["ideal_time_ns"] > 51 for phase in phases(run)[:2]]

    assert waits() == [False, False]
    assert waits(settings="moe.attention_time=0") == [True, False]
    assert waits(settings="moe.expert_time=0") == [False, True]
    assert waits("--compute", 0) == [True, True]
    slow = moe(settings="moe.attention_time=1ms moe.expert_time=3ms")
    assert (slow["time_ns"], slow["compute_ns"]) == (moe()["time_ns"], 2e6)


@pytest.mark.heavy
@pytest.mark.parametrize("settings", [
    "", "layout=per-source moe.reuse=false page_size=4K", "moe.buffers=slots fabric.route=address",
    "staging=ring staging.size=16K"])
def test_data_arrives_and_both_backends_agree(moe, settings):
    args = ["--routing", "zipf", "--warm", "prefetch"]
    run = moe(*args, "--verify", gpus=6, settings=settings)
    assert run.pop("verified")
    assert run.pop("bytes_verified") == 2 * LAYERS * 6 * 16 * TOP_K * HIDDEN * 3
    assert {**run, "backend": "local"} == moe(*args, gpus=6, settings=settings, backend="local")


@host_only
def test_a_trace_replays_with_the_same_outcomes(moe, linkmmu, tmp_path):
    trace = tmp_path / "trace.csv"
    run = moe("--routing", "zipf", "--trace", trace, settings="moe.buffers=slots moe.reuse=false")
    rows = linkmmu("replay", trace).stdout
    assert run["trace"]["outcomes"]["walk"] == run["moe"]["pages_touched"]["by_gpu"][0]
    assert {name: rows.count(f",{name},") for name in run["outcomes"]} == run["trace"]["outcomes"]


@host_only
def test_a_sweep_gives_what_runs_give(moe, linkmmu):
    rows = linkmmu("sweep", *arguments(tokens="8,16"), "--routing", "uniform,zipf", "--json").stdout
    assert [json.loads(row)["moe"] for row in rows.splitlines()] == [
        moe("--routing", routing, tokens=tokens)["moe"]
        for tokens in (8, 16) for routing in ("uniform", "zipf")]


@host_only
@pytest.mark.parametrize("words, message", [
    ("--steps 2 --iters 2", "--steps and --iters mean the same"),
    ("--steps 0", "--steps: 0 is out of range"),
    ("--size 1M", "moe takes no --size"),
    ("--routing zipff", "'zipff' is not uniform, zipf or a file"),
    ("--set moe.gather_bytes=0", "use 0.001 to 8"),
    ("--set moe.zipf=0.0001", "not a whole number of thousandths"),
])
def test_bad_usage(linkmmu, words, message):
    assert message in linkmmu.refuses("run", *arguments(), *words.split())


@host_only
@pytest.mark.parametrize("gpus, tokens", [(64, 32), (16, 128)])
def test_hits_add_one_lookup_to_each_phase_of_a_gather_that_pulls(moe, tmp_path, gpus, tokens):
    model = tmp_path / "deepseek.json"
    model.write_text(json.dumps(DEEPSEEK_V3))
    steady = moe("--preset", "nvl72", "--steps", 2, gpus=gpus, tokens=tokens, model=model,
                 settings="moe.layers=1")["steady"]
    assert 0 < steady["time_ns"] - steady["ideal_time_ns"] <= len(DIRECTIONS) * 50 + 1
