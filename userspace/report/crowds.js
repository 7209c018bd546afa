// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Points that hide each other. plotly would name only the topmost.

const NEAR_PIXELS = 5;
const MAX_LABEL_LINES = 16;

// About where an amount lies on an axis of that length, before any zoom.
function pixelScale(axis, amounts, length) {
	const place = axis.type === "log" ? Math.log10 : Number;
	const places = axis.range ?? amounts.map(place).filter(Number.isFinite);
	const from = axis.rangemode === "tozero" && axis.type !== "log" && !axis.range ? 0 : places[0];
	const span = places.reduce((a, b) => Math.max(a, b), from) -
		places.reduce((a, b) => Math.min(a, b), from);

	return (amount) => place(amount) * length / (span || 1);
}

// For each trace and each of its points: that point, and then all others at its place.
function crowdsOf(view, width) {
	const traces = view.data.map((trace) => trace.mode && trace.hovertext ?
		trace.hovertext.map((label, i) => (
			{ label, x: trace.x[i], y: trace.y[i], result: trace.customdata[i] })) : []);
	const points = traces.flat().sort((a, b) => a.x - b.x);
	const across = pixelScale(view.layout.xaxis, points.map((point) => point.x), width);
	const up = pixelScale(view.layout.yaxis, points.map((point) => point.y), view.layout.height);
	const crowds = new Map(points.map((point) => [point, [point]]));

	for (const [i, point] of points.entries()) {
		for (let j = i + 1; across(points[j]?.x) - across(point.x) <= NEAR_PIXELS; j++) {
			if (Math.abs(up(points[j].y) - up(point.y)) <= NEAR_PIXELS) {
				crowds.get(point).push(points[j]);
				crowds.get(points[j]).push(point);
			}
		}
	}
	return traces.map((trace) => trace.map((point) => crowds.get(point)));
}

function crowdLabel(crowd) {
	const lines = crowd[0].label.split("<br>").length;
	const shown = crowd.slice(0, Math.max(1, Math.floor(MAX_LABEL_LINES / lines)));
	const rest = crowd.length - shown.length;

	return shown.map((point) => point.label).join("<br>") +
		(rest ? `<br><i>and ${rest} more here; a click lists all</i>` : "");
}
