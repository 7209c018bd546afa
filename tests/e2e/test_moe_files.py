# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Model configs and routing files: as they are published, as people save them, and wrong."""

import csv
import json
import resource

import pytest

pytestmark = pytest.mark.host_only

SMALL = {"num_hidden_layers": 4, "first_k_dense_replace": 1, "hidden_size": 64,
         "n_routed_experts": 8, "num_experts_per_tok": 2}
COUNTS = [[0] * 8, [8, 1, 2, 3, 0, 2, 2, 2], [1] * 8, [1, 2, 3, 4, 5, 6, 7, 12]]
TOKENS = {"1": [[0, 1], [0, 7], [2, 0], [5, 6]], "3": [[7, 3], [4, 7]]}
FEW_BYTES = ["--set", "moe.dispatch_bytes=0.001", "--set", "moe.gather_bytes=0.001"]


def as_csv(counts):
    return "layer_id,expert_id,count\n" + "".join(
        f"{layer},{expert},{count}\n"
        for layer, row in enumerate(counts) for expert, count in enumerate(row) if count)


def megatron(layer, tokens, **more):
    return json.dumps({"step": 0, "layer": layer, "rank": 0, "top_indices": tokens, **more}) + "\n"


class Files:
    """Runs moe on a model and a routing, each a path, or text, bytes or JSON to save first."""

    def __init__(self, linkmmu, directory):
        self.linkmmu, self.directory = linkmmu, directory

    def path(self, name, content):
        if hasattr(content, "exists"):
            return content
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=1)
        (self.directory / name).write_bytes(content.encode() if isinstance(content, str)
                                            else content)
        return self.directory / name

    def command(self, model=SMALL, routing=None, gpus=4, tokens=16, layers="all"):
        return ["run", "moe", "--model", self.path("model", model), "--gpus", gpus, "--steps", 1,
                "--tokens", tokens, *FEW_BYTES, "--set", f"moe.layers={layers}",
                *([] if routing is None else ["--routing", self.path("routing", routing)])]

    def run(self, **what):
        return self.linkmmu.json(*self.command(**what))["moe"]

    def layers(self, **what):
        return [layer["layer"] for layer in self.run(**what)["layers"]]

    def skews(self, **what):
        return [layer["expert_skew"] for layer in self.run(**what)["layers"]]

    def refusal(self, **what):
        def cap_memory():
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

        message = self.linkmmu.refuses(*self.command(**what), preexec_fn=cap_memory)
        assert f"{self.directory}/{'routing' if 'routing' in what else 'model'}: " in message
        return message


@pytest.fixture
def files(linkmmu, tmp_path):
    return Files(linkmmu, tmp_path)


def skew(counts):
    return max(counts) * len(counts) / sum(counts)


@pytest.mark.parametrize("name, shape", [
    ("deepseek_v3_config", (61, 58, 7168, 256, 8, 8, 4)),
    ("deepseek_v3_native_config_671B", (61, 58, 7168, 256, 8, 8, 4)),
    ("mixtral_8x7b_config", (32, 32, 4096, 8, 2, 1, 1)),
    ("qwen3_235b_a22b_config", (94, 94, 4096, 128, 8, 1, 1)),
    ("gemma4_26b_a4b_config", (30, 30, 2816, 128, 8, 1, 1)),
    ("nemotron3_nano_config", (52, 23, 2688, 128, 6, 1, 1)),
    ("nemotron3_ultra_config", (108, 48, 2048, 512, 22, 1, 1)),
])
def test_published_configs(files, shared_inputs, name, shape):
    model = files.run(model=shared_inputs / "models" / f"{name}.json")["model"]
    assert tuple(model.values())[1:] == shape


def test_published_counts_keep_their_skew(files, shared_inputs):
    path = shared_inputs / "moe" / "mixtral_wikitext_expert_counts.json"
    counts = json.loads(path.read_text())
    assert files.skews(model=shared_inputs / "models" / "mixtral_8x7b_config.json", routing=path,
                       tokens=4096) == pytest.approx(
        [skew(counts[str(layer)]) for layer in range(32)], rel=0.03)

    path = shared_inputs / "moe" / "olmoe_c4_expert_counts.csv"
    rows = list(csv.DictReader(path.read_text().splitlines()))
    olmoe = {"num_hidden_layers": 16, "hidden_size": 2048, "num_experts": 64,
             "num_experts_per_tok": 8}
    assert files.skews(model=olmoe, routing=path, tokens=4096) == pytest.approx(
        [skew([int(row["count"]) for row in rows if row["layer_id"] == layer])
         for layer in ["0"] * 7 + ["7"] * 8 + ["15"]], rel=0.04)


def test_a_published_trace_is_followed_token_by_token(files, shared_inputs):
    path = shared_inputs / "moe" / "mixtral_reasoning_token_trace.json"
    trace = json.loads(path.read_text())
    run = files.run(model=shared_inputs / "models" / "mixtral_8x7b_config.json", routing=path,
                    gpus=8, tokens=100)
    row_bytes = 5
    assert [layer["first"]["dispatch"]["bytes_sent"] for layer in run["layers"]] == [
        row_bytes * sum(expert != number // 100
                        for number, token in enumerate(trace[str(layer // 4 * 4)][:800])
                        for expert in token)
        for layer in range(32)]


def test_counts_keep_their_skew_under_a_group_limit(files):
    counts = [20 + (expert * 37) % 50 + 300 * (expert in (5, 6, 200)) for expert in range(256)]
    model = {**SMALL, "num_hidden_layers": 2, "n_routed_experts": 256, "num_experts_per_tok": 8,
             "n_group": 8, "topk_group": 4}
    layer, = files.run(model=model, routing={"1": counts}, gpus=8, tokens=4096)["layers"]
    assert layer["expert_skew"] == pytest.approx(skew(counts), rel=0.03)
    assert layer["gpu_skew"] == pytest.approx(
        skew([sum(counts[first:first + 32]) for first in range(0, 256, 32)]), rel=0.03)


def test_every_form_of_counts_gives_the_same(files):
    halves = [[[count // 2 for count in row] for row in COUNTS],
              [[count - count // 2 for count in row] for row in COUNTS]]
    text = as_csv(COUNTS)
    wanted = files.run(routing=text, tokens=2048)["layers"]
    assert [layer["expert_skew"] for layer in wanted] == pytest.approx([3.2, 1, 2.4], rel=0.05)

    for form in [
        {"logical_count": COUNTS, "rank": 0}, {"Logical_Count": halves}, COUNTS, COUNTS[1:],
        {"logical_count": COUNTS, "physical_to_logical_map": [[0]]},
        {str(layer): [float(count) for count in COUNTS[layer]] for layer in (3, 1, 2)},
        dict(enumerate(COUNTS[1:])), "# from the server\r\n" + json.dumps(COUNTS),
        as_csv(halves[0]) + as_csv(halves[1]), as_csv(COUNTS[1:]),
        "\ufeffExpert load\r\n\r\n" + text.upper().replace(",", ";").replace("\n", "\r\n"),
        b"Z\xe4hler\n# f\xfcr 8\n" + text.replace(",", "\t").encode(),
        "[run 7]\n# comment\n" + text,
        text.replace(",12", ",1.200E+01"),
    ]:
        assert files.run(routing=form, tokens=2048)["layers"] == wanted, form


def test_a_layer_of_a_file_serves_until_the_next(files):
    model = {**SMALL, "num_hidden_layers": 7}
    routing = {"2": [[0, 7]], "5": [[0, 1], [6, 7]]}
    assert files.skews(model=model, routing=routing) == [4, 4, 4, 4, 2, 2]


def test_tokens_go_to_the_gpus_in_turn(files):
    run = files.run(routing=TOKENS, tokens=1)
    # GPU g has experts 2g and 2g + 1, and a row is one byte.
    assert [layer["first"]["gather"]["bytes_sent"] for layer in run["layers"]] == [5, 5, 7]
    lines = (megatron(1, TOKENS["1"][:3], block="decoder") + megatron(3, TOKENS["3"])
             + megatron(1, [[3, 4]], block="mtp") + megatron(1, TOKENS["1"][3:]))
    assert files.run(routing=lines, tokens=1) == run
    assert files.run(routing=list(map(json.loads, lines.splitlines())), tokens=1) == run


BY_LAYER = {"1": [[0, 1], [0, 7], [2, 0]], "2": [[7, 6], [5, 4], [3, 2]],
            "3": [[4, 0], [4, 1], [6, 5]]}
BY_TOKEN = [list(token) for token in zip(*BY_LAYER.values())]


def test_every_form_of_vllms_tokens_gives_the_same(files):
    wanted = files.run(routing=BY_LAYER, tokens=1)
    # GPU g has experts 2g and 2g + 1, a row is one byte, and GPU 3 takes the first token again.
    assert [layer["first"]["gather"]["bytes_sent"] for layer in wanted["layers"]] == [6, 6, 6]
    with_dense = [[[0, 0], *token] for token in BY_TOKEN]
    for form in [
        with_dense, [[[-1, -1], *token] for token in BY_TOKEN], BY_TOKEN * 2,
        {"routed_experts": BY_TOKEN, "text": "hi"}, [[[-1, -1]] * 4] * 2 + with_dense,
        {"choices": [{"routed_experts": BY_TOKEN[1:]}], "prompt_routed_experts": BY_TOKEN[:1]},
        "".join(json.dumps({"routed_experts": [token]}) + "\n" for token in with_dense),
    ]:
        assert files.run(routing=form, tokens=1) == wanted, form


def test_vllms_tokens_send_their_bytes(files, linkmmu):
    model = {"num_hidden_layers": 2, "hidden_size": 1024, "num_experts": 8,
             "num_experts_per_tok": 2}
    tokens = [[[0, 7], [1, 6]], [[2, 5], [3, 4]], [[4, 3], [5, 2]], [[6, 1], [7, 0]]]
    assert linkmmu.json("run", "moe", "--model", files.path("model", model), "--routing",
                        files.path("routing", tokens), "--tokens", 2, "--gpus", 2,
                        "--steps", 1)["bytes_sent"] == 24576


def test_with_one_expert_for_a_token_zero_is_an_expert(files):
    tokens = [[[0], [0], [0], [0]], [[0], [7], [0], [0]]]
    assert files.skews(model={**SMALL, "num_experts_per_tok": 1}, routing=tokens) == [4, 8, 8]


PLACED = [[3, 0, 6, 5, 1, 7, 2, 4], [7, 2, 4, 0, 6, 1, 5, 3], list(range(8))]


@pytest.mark.parametrize("routing", [
    PLACED, [[0] * 8, *PLACED], [[-1] * 8, *PLACED], [PLACED, PLACED], PLACED[:1],
    [row + row[:4] for row in PLACED], [row + [-1] for row in PLACED],
    dict(zip("123", PLACED)), {"1": PLACED[0] + [3, 3]},
    [[row[:4], row[4:]] for row in PLACED], [[[expert, 0] for expert in row] for row in PLACED],
    {"phy2log": PLACED}, {"moe_layer_count": 3, "layer_list": []},
])
def test_a_placement_is_not_taken_for_counts(files, routing):
    assert "placement" in files.refusal(routing=routing)


def test_counts_may_look_like_a_placement(files):
    for counts in {"logical_count": PLACED}, [*PLACED[:2], [1, 1, 2, 3, 4, 5, 5, 7]]:
        assert files.skews(routing=counts, tokens=2048) == pytest.approx([2] * 3, rel=0.05)


@pytest.mark.parametrize("routing", [None, COUNTS, COUNTS[1:], as_csv(COUNTS), TOKENS,
                                     {"routed_experts": BY_TOKEN}])
def test_fewer_layers_are_the_first_of_the_whole_run(files, routing):
    whole, part = files.run(routing=routing), files.run(routing=routing, layers=2)
    assert part["layers"] == whole["layers"][:2]
    assert part["model"] == whole["model"]


@pytest.mark.parametrize("routing", [
    COUNTS[1:], [[0] * 8, COUNTS[1], [0] * 8, COUNTS[2], [0] * 8, COUNTS[3]],
    dict(zip("245", COUNTS[1:]))])
def test_routing_for_layers_that_only_moe_layers_counts(files, routing):
    model = {**SMALL, "num_hidden_layers": 6, "dense_layer_ids": [0, 2, 4]}
    assert files.skews(model=model, routing=routing, layers=3, tokens=2048) == pytest.approx(
        [3.2, 1, 2.4], rel=0.05)


def test_a_routing_file_may_come_through_a_pipe(files, linkmmu):
    run = linkmmu.json(*files.command(), "--routing", "-", input=as_csv(COUNTS))
    assert run["moe"]["layers"] == files.run(routing=COUNTS)["layers"]


def test_configs_as_people_save_them(files):
    text = json.dumps(SMALL, indent="\t")
    wanted = files.run()
    for form in [
        "\ufeff" + text.replace("\n", "\r\n"), text.upper(),
        b"// f\xfcr mich\n" + text.encode(), text.replace(": 64", ": 64.0"),
        "# mine\n\n" + text.replace(",", ", // why\r", 1).replace("{", "{ /* a\nb */"),
        {"url": "http://a/#b /*", "num_hidden_layers": 27, "text_config": SMALL},
        text.replace("n_routed", "num_routed"), {**SMALL, "n_group": None, "num_experts": 8},
        {**SMALL, "n_group": 4, "topk_group": 1, "topk_method": "greedy"},
        json.dumps({**SMALL, "n_group": 4, "topk_group": 1, "topk_method": "greedy"}).upper(),
        {**SMALL, "time_step_limit": [float("-inf"), float("inf"), float("nan")]},
        json.dumps({**SMALL, "name": "\U0001f9e0"}, ensure_ascii=False),
        {**SMALL, "hidden_size": 256, "moe_latent_size": 64, "moe_layer_recompute": False},
        {**SMALL, "first_k_dense_replace": None, "moe": {"first_k_dense_replace": 1}},
        {"dim": 64, "n_layers": 4, "moe": {
            "num_experts": 8, "num_experts_per_tok": 2, "first_k_dense_replace": 1,
            "route_every_n": 1, "num_expert_groups": 1, "num_expert_groups_per_tok": 1}},
        {"d_model": 64, "n_layers": 4, "n_dense_layers": 1,
         "ffn_config": {"moe_num_experts": 8, "moe_top_k": 2}},
    ]:
        assert files.run(model=form) == wanted, form


@pytest.mark.parametrize("what", [
    {"model": json.dumps(SMALL).encode("utf-16")},
    {"model": json.dumps(SMALL).encode("utf-16-be")},
    {"model": json.dumps({**SMALL, "name": "f\xfcr"}, ensure_ascii=False).encode("latin-1")},
    {"routing": json.dumps(COUNTS).encode("utf-32")},
    {"routing": as_csv(COUNTS).encode("utf-16")},
])
def test_other_encodings_are_refused(files, what):
    message = files.refusal(**what)
    assert "text must be UTF-8" in message and "iconv" in message


@pytest.mark.parametrize("model, message", [
    ({"model_type": "llama", "num_hidden_layers": 32, "hidden_size": 4096},
     "llama is a dense model"),
    ({**SMALL, "first_k_dense_replace": 4}, "dense model: none of its 4 layers"),
    ({**SMALL, "hidden_size": None}, "neither hidden_size nor dim"),
    ({**SMALL, "hidden_size": 1.5}, "hidden_size: 1.5 is not a whole number"),
    ({**SMALL, "hidden_size": "64"}, "hidden_size: not a number"),
    ({**SMALL, "HIDDEN_SIZE": 32}, "hidden_size and HIDDEN_SIZE are the same key"),
    ({**SMALL, "num_experts": 16}, "n_routed_experts is 8, but num_experts is 16"),
    ({**SMALL, "n_routed_experts": 10 ** 30}, "1e+30 is out of range; use 0 to 4096"),
    ({**SMALL, "num_experts_per_tok": 9}, "needs 9 experts, but there are 8"),
    ({**SMALL, "n_group": 3, "topk_group": 2}, "8 experts do not make 3 equal groups"),
    ({**SMALL, "n_group": 8, "topk_group": 1}, "needs 2 experts, but its 1 groups hold 1"),
    ({**SMALL, "moe": {"n_routed_experts": 4}}, "moe: n_routed_experts is 4, but 8 outside"),
    ({**SMALL, "hidden_size": float("inf")}, "hidden_size: not a number"),
    ({**SMALL, "num_experts_per_tok": [2, 2, 4, 2]}, "num_experts_per_tok: items 0 and 2 differ"),
    ({**SMALL, "num_experts_per_tok": None, "top_k": 2}, "num_experts_per_tok"),
    ({**SMALL, "enable_moe_block": False}, "dense model"),
    ({"text_config": {"n_layers": 4, "dim": 8}, "vision_config": SMALL}, "dense model"),
    ({"one": SMALL, "two": {**SMALL, "hidden_size": 8}}, "one and two"),
    ({**SMALL, "zero_expert_num": 4}, "zero_expert_num is not modelled"),
    ('{"dim": 1,\n"dim": 2}', "line 2: not JSON: duplicate"),
    ('{\n\n"dim": 1', "line 3: not JSON"),
    ("{} /* open", "line 1: not JSON: a stray /"),
    ("<algo>\n</algo>", "not JSON"),
    ([SMALL], "one JSON object"),
    ("", "the file is empty"),
])
def test_bad_configs(files, model, message):
    assert message in files.refusal(model=model)


@pytest.mark.parametrize("routing, message", [
    ({"1": [1] * 64}, "layer 1: there are counts for 64 experts, but the model has 8"),
    ({"logical_count": COUNTS * 2}, "8 layers of 8 experts, but the model has 4 layers"),
    ({"4": [1] * 8}, "layer 4, but the model has 4 layers"),
    ({"0": [1] * 8}, "layer 0 has routing, but in the model it is dense"),
    ({"1": [1] * 7 + [-1]}, "expert 7: -1 is out of range"),
    ({"1": [0] * 8}, "no token goes to any expert"),
    ({"1": [1] * 8, "01": [1] * 8}, "layer 1 is there twice"),
    ({"1": [1] * 8, "2": [[0, 7]]}, "some layers have counts, and others tokens"),
    ({"1": [[0, 1, 7]]}, "token 0: it has 3 experts, but the model's top-k is 2"),
    ({"1": [[0, 7], [3, 3]]}, "token 1: expert 3 is chosen twice"),
    ({"1": [[0, 8]]}, "expert 8, but the model has 8 experts"),
    ({"physical_to_logical_map": COUNTS}, "a placement of experts, not their load"),
    ({"counts": COUNTS}, "'counts' is not logical_count"),
    ([[[0, 1, 7]] * 4] * 5, "3 numbers, but the model has 8 experts to count, and a top-k of 2"),
    ([[[0, 7]] * 5] * 3, "token 0: it has 5 layers, but the model has 4"),
    ([[[0, 7]] * 3, [[0, 7]] * 2], "token 1: it has 2 layers"),
    ([[[0, 7]] * 4], "layer 0 has routing, but in the model it is dense"),
    ([[[0, 7], [0, 0], [1, 2]]], "token 0: layer 2: expert 0 is chosen twice"),
    ([[[0, 0]] * 4] * 5, "no token goes to any expert"),
    ([[[0, 7]] * 3] * 3, "ambiguous"),
    ({"routed_experts": "k05VTVBZ"}, "base64"),
    (megatron(1, [[0, 7]]) + "{}\n", "record 2: layer or top_indices is missing"),
    (megatron(1, [[0, 7]], block="encoder"), "record 1: block is neither decoder nor mtp"),
    (b"PK\3\4\0\0archive/data.pkl", "a torch .pt file"),
    (b"\x80\2}q\0", "a torch .pt file"),
    (as_csv([[], [1] * 4]), "a model with 4 experts, but this one has 8"),
    (as_csv([[], [1] * 9]), "line 10: there is an expert 8, but the model has 8"),
    (as_csv(COUNTS) + "3,7,0.5\n", "line 25: count: '0.5' is not a whole number"),
    ("expert_id,count\n7,1\n", "line 1: the header lacks the column layer_id"),
    ("My counts\n" + json.dumps({"1": [1] * 8}), "line 1: not JSON"),
    ("1,7,5\n", "line 1: data comes before a header"),
])
def test_bad_routing_files(files, routing, message):
    assert message in files.refusal(routing=routing)


def test_a_token_beyond_the_group_limit_is_refused(files):
    assert "in 2 groups, but the model allows 1" in files.refusal(
        model={**SMALL, "n_group": 2, "topk_group": 1}, routing={"1": [[0, 7]]})


@pytest.mark.parametrize("piece, count, message", [
    ("[", 100, "nested deeper than the limit of 32"),
    ("0,", 4_000_000, "over the limit of 4,000,000 values"),
    ("{},", 500_001, "over the limit of 500,000 objects"),
    (" ", 64 << 20, "over the limit of 64 MiB"),
])
def test_limits_of_a_routing_file(files, piece, count, message):
    assert message in files.refusal(routing="[" + piece * count)


def test_limits_of_a_config(files, linkmmu):
    assert "over the limit of 16 MiB" in files.refusal(model="{" + " " * (16 << 20))
    tensors = {f"model.layers.{layer}.block_sparse_moe.experts.{expert}.w{matrix}":
               {"quant_algo": "NVFP4", "group_size": 16}
               for layer in range(62) for expert in range(256) for matrix in (1, 2, 3)}
    large = json.dumps({"quantization_config": {"quantized_layers": tensors}, **SMALL})
    assert len(large) > 4 << 20 and files.run(model=large) == files.run()
    huge = {**SMALL, "num_hidden_layers": 1024, "hidden_size": 1 << 20}
    assert "a step would move over the limit of 64 TiB" in linkmmu.refuses(
        *files.command(model=huge, gpus=1024, tokens=1 << 20))
