// Labels, numbers and times as the page says them.

export const plural = (label) => (label === "person" ? "people" : `${label}s`);

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

const isOnlyPeople = (byLabel) => Object.keys(byLabel).join() === "person";

export function present(counts) {
  const some = Object.entries(counts).filter(([, count]) => count > 0);
  const words = some.map(([label, count]) => `${count} ${count === 1 ? label : plural(label)}`);
  return words.join(", ") || (isOnlyPeople(counts) ? "nobody" : "nothing");
}

export function crossings(totals) {
  const lead = (label) => (isOnlyPeople(totals) ? "" : `${plural(label)} `);
  return Object.entries(totals).map(([label, total]) => `${lead(label)}${total.in} in, ${total.out} out`).join("; ");
}

export const sentence = (text) => capital(text).replace(/\.?$/, ".");

export function moment(unix) {
  const date = new Date(unix * 1000);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}
