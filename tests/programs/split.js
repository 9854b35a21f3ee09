// Spends three quarters of its time in heavy() and a quarter in light(), both by way of a caller.
function heavy(x) {
	for (let i = 0; i < 3000; i++) x = (x ^ (x >> 7)) + i & 0xffffff; // HEAVY
	return x;
}

function light(x) {
	for (let i = 0; i < 1000; i++) x = (x ^ (x >> 7)) + i & 0xffffff;
	return x;
}

function viaOne(x) {
	return heavy(x) + 1;
}

function viaTwo(x) {
	return light(x) + 2;
}

let x = 1;
for (let left = Number(process.argv[2]); left > 0; left--) x = viaTwo(viaOne(x));
console.log(x);
