// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Draws the charts. page.py joins the scripts into one, with this last.

const data = JSON.parse(document.getElementById("data").textContent);

function configOf(save) {
	return {
		responsive: true,
		displaylogo: false,
		displayModeBar: true,
		modeBarButtons: [["resetScale2d", {
			name: "Download plot as a png", icon: Plotly.Icons.camera, click: save,
		}]],
	};
}

function sharedLayout() {
	return {
		font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#1f2933" },
		margin: { l: 56, r: 16, t: 28, b: 48 },
		legend: { orientation: "h", traceorder: "normal", x: 0, y: 1.01, yanchor: "bottom" },
		hovermode: "closest",
		hoverlabel: { bgcolor: "white", align: "left", font: { color: "#1f2933" } },
		dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
	};
}

// plotly takes a legend's room from the plot, and cuts one that is over half as high as the chart.
function heightWithLegend(view, width, squeeze = 0) {
	if (!view.layout.showlegend)
		return view.layout.height - squeeze;

	const lines = view.data.flatMap((trace) => trace.name.split("<br>"));
	const column = 50 + 7 * Math.max(...lines.map((line) => line.length));
	const legend = 20 * Math.ceil(lines.length / Math.max(1, Math.floor((width - 200) / column)));

	return Math.max(view.layout.height - squeeze + legend, 2 * legend + 40);
}

// A chart on the first screen gives up as much as a third of its height to stay within it.
function fittedHeight(figure, view) {
	const height = heightWithLegend(view, figure.clientWidth);
	const rest = figure.getBoundingClientRect().bottom + scrollY -
		figure.querySelector(".plot").offsetHeight;
	const excess = figure.closest("header") ? Math.ceil(rest + height - innerHeight) : 0;

	return heightWithLegend(view, figure.clientWidth,
				Math.min(Math.max(excess, 0), view.layout.height / 3));
}

async function draw(figure, view) {
	const plot = figure.querySelector(".plot");
	const crowds = crowdsOf(view, figure.clientWidth);
	const traces = view.data.map((trace, i) => crowds[i].length ?
		{ ...trace, hovertext: crowds[i].map(crowdLabel) } : trace);
	const save = () => savePicture(figure, view, heightWithLegend(view, PICTURE.width));

	figure.querySelector("figcaption").textContent = view.caption;

	const height = fittedHeight(figure, view);

	plot.style.minWidth = `${view.min_width ?? 0}px`;
	plot.style.height = `${height}px`;
	await Plotly.newPlot(plot, traces, { ...sharedLayout(), ...view.layout, height },
			     configOf(save));
	plot.on("plotly_click", ({ points: [point] }) => showPoints(
		crowds[point.curveNumber][point.pointNumber] ?? [{ result: point.customdata }]));
}

async function drawAll() {
	for (const [i, figure] of document.querySelectorAll(".chart").entries()) {
		const choice = figure.querySelector("select");
		const drawChosen = () => draw(figure, data.charts[i][choice?.selectedIndex ?? 0]);

		choice?.addEventListener("change", drawChosen);
		await drawChosen();
	}
	document.body.dataset.drawn = "true";
}

drawAll();
