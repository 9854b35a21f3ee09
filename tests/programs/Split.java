// Spends three quarters of its time in heavy() and a quarter in light(), both by way of a caller.
public class Split {
	static long heavy(long x) {
		for (int i = 0; i < 3000; i++) x = x * 31 + (x >>> 7); // HEAVY
		return x;
	}

	static long light(long x) {
		for (int i = 0; i < 1000; i++) x = x * 31 + (x >>> 7);
		return x;
	}

	static long viaOne(long x) {
		return heavy(x) + 1;
	}

	static long viaTwo(long x) {
		return light(x) + 2;
	}

	public static void main(String[] arguments) {
		long x = 1;
		for (long left = Long.parseLong(arguments[0]); left > 0; left--) x = viaTwo(viaOne(x));
		System.out.println(x);
	}
}
