// SPDX-License-Identifier: GPL-2.0-only OR MIT
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const dialog = document.querySelector("dialog");

const CONFIG = {
	responsive: true,
	displaylogo: false,
	modeBarButtons: [["resetScale2d", "toImage"]],
	toImageButtonOptions: { filename: "linkmmu", scale: 2 },
};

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

function showResult(index) {
	const result = data.results[index];

	if (!result)
		return;
	dialog.querySelector("h2").textContent = result.source;
	for (const table of dialog.querySelectorAll("table"))
		table.replaceChildren();
	for (const [isAsked, name, value] of result.fields.map((field) => data.fields[field])) {
		const row = document.getElementById(isAsked ? "asked" : "found").insertRow();

		row.insertCell().textContent = name.replace(/^config\./, "");
		row.insertCell().textContent = value;
	}
	dialog.showModal();
}

// plotly takes a legend's room from the plot, and cuts one that is over half as high as the chart.
function heightWithLegend(view, width) {
	if (!view.layout.showlegend)
		return view.layout.height;

	const lines = view.data.flatMap((trace) => trace.name.split("<br>"));
	const column = 50 + 7 * Math.max(...lines.map((line) => line.length));
	const legend = 20 * Math.ceil(lines.length / Math.max(1, Math.floor((width - 200) / column)));

	return Math.max(view.layout.height + legend, 2 * legend + 40);
}

async function draw(figure, view) {
	const plot = figure.querySelector(".plot");
	const height = heightWithLegend(view, figure.clientWidth);

	figure.querySelector("figcaption").textContent = view.caption;
	plot.style.minWidth = `${view.min_width ?? 0}px`;
	plot.style.height = `${height}px`;
	await Plotly.newPlot(plot, view.data, { ...sharedLayout(), ...view.layout, height }, CONFIG);
	plot.on("plotly_click", (event) => showResult(event.points[0].customdata));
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

document.addEventListener("click", (event) => {
	if (event.target.dataset?.result)
		showResult(event.target.dataset.result);
});
drawAll();
