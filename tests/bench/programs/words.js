// Work for node: regular expressions, maps, JSON and sorting.
'use strict';

const text = Object.values(require('fs')).filter((each) => typeof each === 'function').join('\n');
for (let round = 0; round < 400; round++) {
	const counts = new Map();
	for (const word of text.match(/\w+/g))
		counts.set(word, (counts.get(word) ?? 0) + 1);
	const rows = text.split(/\s+/).map((word, at) => ({ word, at, count: counts.get(word) ?? 0 }));
	JSON.parse(JSON.stringify(rows)).sort((a, b) => b.count - a.count || a.at - b.at);
}
