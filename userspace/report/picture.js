// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A chart as a PNG that can be understood away from the page.

const PICTURE = { width: 1000, scale: 2, margin: 20 };

// Breaks at spaces, and within a word only if that is longer than a line.
function wrapped(pen, text, width) {
	const fits = (line) => pen.measureText(line).width <= width;
	const pieces = text.split(/(?<= )/).flatMap((word) => fits(word) ? [word] : [...word]);
	const lines = [];

	for (const piece of pieces) {
		if (lines.length && fits(lines.at(-1) + piece))
			lines[lines.length - 1] += piece;
		else
			lines.push(piece);
	}
	return lines.filter(Boolean);
}

async function savePicture(figure, view, height) {
	const { width, scale, margin } = PICTURE;
	const plot = figure.querySelector(".plot");
	const chart = new Image();
	const canvas = document.createElement("canvas");
	const pen = canvas.getContext("2d");
	const inner = Math.max(width, view.min_width ?? 0);

	function linesOf(text, size, weight = "normal") {
		const font = pen.font = `${weight} ${size}px ${getComputedStyle(figure).fontFamily}`;

		return wrapped(pen, text ?? "", inner).map(
			(line) => ({ height: 1.5 * size, draw(y) {
				pen.font = font;
				pen.fillText(line, margin, y + size);
			} }));
	}

	chart.src = await Plotly.toImage(plot, { format: "png", width: inner, height, scale });
	await chart.decode();

	const rows = [
		...linesOf(figure.querySelector("h3").textContent, 18, "bold"),
		...linesOf(view.settings, 14),
		{ height, draw: (y) => pen.drawImage(chart, margin, y, inner, height) },
		...linesOf(view.caption, 13),
		...linesOf(`${document.title}. Modelled by linkmmu.`, 11),
	];
	let y = margin;

	canvas.width = scale * (inner + 2 * margin);
	canvas.height = scale * rows.reduce((sum, row) => sum + row.height, 2 * margin);
	pen.fillStyle = "white";
	pen.fillRect(0, 0, canvas.width, canvas.height);
	pen.fillStyle = getComputedStyle(figure).color;
	pen.scale(scale, scale);
	for (const row of rows) {
		row.draw(y);
		y += row.height;
	}
	Object.assign(document.createElement("a"),
		{ href: canvas.toDataURL(), download: view.picture }).click();
}
