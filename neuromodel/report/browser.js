// Lists a recording's events, and draws the chosen one as plots/events.py does. All text goes in as text.
(root => {
  const { columns, rows, packed, sessions, look } = JSON.parse(root.querySelector("[type='application/json']").text);
  const PAGE = 10, [WIDTH, HEIGHT] = [1150, 500];
  const named = name => root.querySelector(`[name=${name}]`), part = selector => root.querySelector(selector);
  const value = (row, key) => rows[row][columns.findIndex(column => column.key === key)];
  const html = (tag, properties, ...children) => {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  };

  // The list.
  let listed = [], current, sort = { index: -1, sign: 1 };
  const filters = columns.flatMap((column, index) => {
    const choices = [...new Set(rows.map(row => row[index]))];
    if (!column.filter || choices.length < 2) return [];
    const options = choices.sort().map(choice => new Option(choice || "none"));
    const select = html("select", { name: column.key, onchange: () => list() }, new Option("any"), ...options);
    part(".filters").append(html("label", {}, `${column.title} `, select));
    return [row => !select.selectedIndex || rows[row][index] === choices[select.selectedIndex - 1]];
  });
  const level = html("select", { name: "p", onchange: () => list() }, new Option("any", Infinity),
    ...[0.05, 0.01, 0.001].map(p => new Option(`≤ ${p}`, p)));
  part(".filters").append(html("label", {}, "p ", level));
  filters.push(row => (value(row, "p") ?? 1) <= +level.value);

  const headings = columns.map((column, index) => html("th", { className: "digits" in column ? "number" : "" },
    html("button", { onclick: () => { sort = { index, sign: sort.index === index ? -sort.sign : 1 }; list(); } }, column.title)));
  part("thead tr").append(...headings);

  function list() {
    listed = [...rows.keys()].filter(row => filters.every(passes => passes(row)));
    const key = row => rows[row][sort.index];
    if (sort.index >= 0) {
      listed.sort((a, b) => (key(a) === null) - (key(b) === null) || sort.sign * ((key(a) > key(b)) - (key(a) < key(b))));
    }
    headings.forEach((th, index) => th.ariaSort = index === sort.index ? (sort.sign > 0 ? "ascending" : "descending") : null);
    go(0);
  }

  async function go(position) {
    current = Math.max(0, Math.min(position, listed.length - 1));
    const first = current - current % PAGE, row = listed[current];
    part("output").value = listed.length ? `${current + 1} of ${listed.length}` : "No event passes these filters.";
    named("previous").disabled = named("back").disabled = current === 0;
    named("next").disabled = named("on").disabled = current >= listed.length - 1;
    named("save").disabled = !packed[row];
    part("tbody").replaceChildren(...listed.slice(first, first + PAGE).map((own, offset) =>
      html("tr", { ariaCurrent: own === row ? "true" : null, onclick: () => go(first + offset) },
        ...columns.map(({ digits }, index) => html("td", { className: digits === undefined ? "" : "number" },
          digits === undefined ? rows[own][index] : rows[own][index]?.toFixed(digits) ?? "")))));
    if (!packed[row]) return part(".picture").replaceChildren();
    const bytes = Uint8Array.from(atob(packed[row]), letter => letter.charCodeAt(0));
    const event = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
    if (row === listed[current]) part(".picture").replaceChildren(picture(event, sessions[event.session]));
  }

  for (const [name, step] of Object.entries({ previous: -1, next: 1, back: -PAGE, on: PAGE })) {
    named(name).onclick = () => { go(current + step); if (named(name).disabled) root.focus({ preventScroll: true }); };
  }
  root.onkeydown = key => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key.key];
    if (step && !key.altKey && !key.target.matches("select, input")) { key.preventDefault(); go(current + step); }
  };
  named("time").onchange = ({ target }) => {
    const away = listed.map(row => Math.abs(value(row, "start_s") - target.valueAsNumber));
    if (target.value) go(away.indexOf(away.reduce((a, b) => Math.min(a, b), Infinity)));
  };
  named("save").onclick = () => {
    const file = new Blob([new XMLSerializer().serializeToString(part("svg"))], { type: "image/svg+xml" });
    html("a", { href: URL.createObjectURL(file), download: `event-${value(listed[current], "event")}.svg` }).click();
  };

  // The picture.
  function picture(event, session) {
    const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    const set = (node, attributes) => Object.entries(attributes).forEach(pair => node.setAttribute(...pair));
    const add = (tag, attributes, words = "") => {
      const node = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
      set(node, attributes);
      node.textContent = words;
    };
    set(svg, { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "font-family": "sans-serif", "font-size": 12, role: "img", "aria-label": event.title });
    const text = (x, y, words, more) => add("text", { x, y, "text-anchor": "middle", ...more }, words);
    const upright = (x, y, words) => text(0, 0, words, { transform: `translate(${x} ${y}) rotate(-90)` });
    const box = (x0, y0, x1, y1, fill) => add("rect", { x: Math.min(x0, x1), y: Math.min(y0, y1),
      width: Math.abs(x1 - x0), height: Math.abs(y1 - y0), fill, "shape-rendering": "crispEdges" });
    const stroke = (d, colour = look.ink, width = 1) => add("path", { d, stroke: colour, "stroke-width": width, fill: "none" });
    const through = (points, leaps = []) => points.map(([x, y], n) => `${n && !leaps.includes(n) ? "L" : "M"}${x} ${y}`).join("");
    const scale = (low, high, from, to) => Object.assign(v => from + (v - low) / (high - low) * (to - from), { low, high, from, to });
    const marks = ({ low, high, from, to }, room, least = 0) => {
      const rough = Math.max((high - low) * room / Math.abs(to - from), least), power = 10 ** Math.floor(Math.log10(rough));
      const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough), first = Math.ceil(low / step - 1e-9);
      return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, n) => +((first + n) * step).toPrecision(6));
    };
    const below = (x, y, label) => {
      stroke(`M${x.from} ${y}H${x.to}` + marks(x, 38).map(mark => `M${x(mark)} ${y}v4`).join(""));
      marks(x, 38).forEach(mark => text(x(mark), y + 16, mark));
      text((x.from + x.to) / 2, y + 31, label);
    };
    const beside = (y, x, label, least) => {
      stroke(`M${x} ${y.from}V${y.to}` + marks(y, 24, least).map(mark => `M${x} ${y(mark)}h-4`).join(""));
      marks(y, 24, least).forEach(mark => text(x - 7, y(mark) + 4, mark, { "text-anchor": "end" }));
      upright(x - 38, (y.from + y.to) / 2, label);
    };
    const tone = (colours, share) => colours[Math.round(Math.min(share, 1) * (colours.length - 1))];
    const key = (colours, x, top, bottom, high, label) => {
      const y = scale(0, colours.length, bottom, top);
      colours.forEach((colour, n) => box(x, y(n), x + 8, y(n + 1), colour));
      text(x + 4, top - 4, high, { "font-size": 10 });
      text(x + 4, bottom + 11, 0, { "font-size": 10 });
      upright(x + 22, (top + bottom) / 2, label);
    };
    text(4, 16, event.title, { "text-anchor": "start", "font-size": 15, "font-weight": "bold" });

    const time = scale(-look.margin, event.duration + look.margin, 56, 540), top = event.lfp ? 112 : 30, split = event.lfp ? 262 : 225;
    box(time(0), 30, time(event.duration), split, look.shade);
    if (event.lfp) {
      const { from, to, traces } = event.lfp, x = scale(0, traces[0].length - 1, time(from), time(to));
      traces.forEach((trace, n) => {
        const [low, high, colour, label] = n ? [106, 84, look.ripple, "ripple"] : [82, 32, look.ink, "LFP"];
        const y = scale(0, look.levels, low, high);
        stroke(through(trace.map((sample, k) => [x(k), y(sample)])), colour, 0.8);
        text(50, (low + high) / 2 + 4, label, { "text-anchor": "end" });
      });
    }
    const cell = scale(0.3, event.trains.length + 0.7, split, top), tick = Math.max(0.8 * (cell(1) - cell(2)), 2);
    stroke(event.trains.map((train, n) => train.map(ms => `M${time(ms)} ${cell(n + 1) - tick / 2}v${tick}`).join("")).join(""), look.ink, 1.2);
    beside(cell, 56, "cell, by field", 1);
    const middles = event.windows.slice(1).map((edge, n) => (edge + event.windows[n]) / 2), height = (464 - split) / session.strips.length;
    session.strips.forEach(({ label, edges, parts }, number) => {
      const { posterior, peak, fit, leaps } = event.strips[number], floor = split + height * (number + 1);
      const y = scale(edges[0], edges.at(-1), floor, floor - height + 12);
      for (const [name, low, high] of parts) {
        stroke(`M${time.from} ${y(high)}H${time.to}`, look.unlit);
        if (y(low) - y(high) > 9) text(60, y((low + high) / 2) + 3, name, { "text-anchor": "start", "font-size": 10, fill: look.grey });
      }
      posterior.forEach((column, w) => column.forEach((share, n) => share &&
        box(time(event.windows[w]), y(edges[n]), time(event.windows[w + 1]), y(edges[n + 1]), tone(look.probability, share / look.levels))));
      const points = fit.map((place, n) => [time(event.fit.time[n]), y(place)]);
      stroke(through(points, leaps), look.fit, 1.2);
      points.forEach(([cx, cy]) => add("circle", { cx, cy, r: 1.8, fill: look.fit }));
      beside(y, 56, label);
      key(look.probability, 548, y.to + 18, y.from - 18, peak, "probability");
    });
    below(time, 464, "time (ms)");

    const ground = 332, { centres, side } = session;
    const ends = [0, 1].map(axis => {
      const values = [...centres, ...(event.animal ? [event.animal] : [])].map(point => point[axis]);
      return [Math.min(...values) - side, Math.max(...values) + side];
    });
    const [wide, deep] = ends.map(([low, high]) => high - low), zoom = Math.min(440 / wide, (ground - 34) / deep);
    const x = scale(...ends[0], 880 - zoom * wide / 2, 880 + zoom * wide / 2), y = scale(...ends[1], ground, ground - zoom * deep);
    const square = ([a, b], fill) => box(x(a - side / 2), y(b - side / 2), x(a + side / 2), y(b + side / 2), fill);
    const channels = hex => [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16)), unlit = channels(look.unlit);
    for (const n of [...centres.keys()].sort((a, b) => event.brightness[a] - event.brightness[b])) {
      const hue = channels(tone(look.time, middles[event.when[n]] / event.duration)), share = event.brightness[n] / look.levels;
      square(centres[n], `rgb(${hue.map((channel, k) => Math.round(unlit[k] + share * (channel - unlit[k])))})`);
    }
    const path = event.fit.x_m.map((place, n) => [x(place), y(event.fit.y_m[n])]);
    stroke(through(path));
    if (path.length) add("circle", { cx: path[0][0], cy: path[0][1], r: 2.5 });
    if (event.animal) add("path", { d: `M${x(event.animal[0])} ${y(event.animal[1]) - 6}l6 11h-12z`, fill: "white", stroke: "black" });
    below(x, ground, "x (m)");
    beside(y, x.from, "y (m)");
    key(look.time, x.to + 12, Math.min(y.to + 14, ground - 90), ground - 14, Math.round(event.duration), "time (ms)");

    event.nulls.forEach(({ title, label, score, counts, range }, n) => {
      const left = 660 + 240 * n, floor = 464, most = Math.max(...counts);
      const across = scale(...range, left, left + 205), bar = scale(0, counts.length, left, left + 205);
      counts.forEach((count, k) => box(bar(k), floor, bar(k + 1), floor - 58 * count / most, look.grey));
      stroke(`M${across(score)} ${floor}v-62`, look.fit, 2.5);
      text(left + 102, floor - 68, title);
      below(across, floor, label);
    });
    return svg;
  }

  sort = { index: columns.findIndex(column => column.key === "score"), sign: -1 };
  if (named("replay")) named("replay").value = "yes";
  list();
})(document.currentScript.parentElement);
