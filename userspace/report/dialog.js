// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a click or a tap opens.

const SWIPE_PIXELS = 10;
const dialog = document.querySelector("dialog");
let pressed = null;
let isSwipe = false;

function fillDialog(index) {
	const result = data.results[index];

	dialog.querySelector("#settings").hidden = !result;
	dialog.querySelector("h2").textContent = result?.source ?? "";
	if (!result)
		return;
	dialog.querySelector("#departure").textContent = result.departure;
	for (const table of dialog.querySelectorAll("table"))
		table.replaceChildren();
	for (const [table, ...cells] of result.fields.map((field) => data.fields[field])) {
		const row = document.getElementById(table).insertRow();

		for (const text of cells)
			row.insertCell().textContent = text;
	}
}

function plainText(markup) {
	return new DOMParser().parseFromString(markup.replaceAll("<br>", "\n"), "text/html")
		.body.textContent;
}

function choiceOf(point, isChosen) {
	const label = document.createElement("label");
	const input = Object.assign(document.createElement("input"),
		{ type: "radio", name: "point", checked: isChosen });

	input.addEventListener("change", () => fillDialog(point.result));
	label.append(input, plainText(point.label));
	return label;
}

// Opens the first of these points, and offers the others.
function showPoints(points) {
	const choices = dialog.querySelector("#points");

	if (isSwipe || dialog.open || (points.length === 1 && !data.results[points[0].result]))
		return;
	choices.replaceChildren(...(points.length > 1 ? points : []).map(
		(point, i) => choiceOf(point, i === 0)));
	fillDialog(points[0].result);
	dialog.showModal();
	dialog.scrollTop = choices.scrollTop = 0;
}

// plotly takes the end of any touch for a click, however far the finger went.
addEventListener("pointerdown", (event) => {
	pressed = event;
	isSwipe = !event.isPrimary;
}, true);
addEventListener("pointermove", (event) => {
	if (event.pointerType === "touch" && pressed)
		isSwipe ||= Math.hypot(event.screenX - pressed.screenX,
				       event.screenY - pressed.screenY) > SWIPE_PIXELS;
}, true);
addEventListener("pointercancel", () => isSwipe = true, true);
addEventListener("keydown", () => isSwipe = false, true);

// The click that follows a tap would land in the dialog that the tap has opened.
addEventListener("touchend", (event) => {
	if (dialog.open && event.cancelable && !dialog.contains(event.target))
		event.preventDefault();
});

document.addEventListener("click", (event) => {
	if (event.target.dataset?.result)
		showPoints([{ result: event.target.dataset.result }]);
});
