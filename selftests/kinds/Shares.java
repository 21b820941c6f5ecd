// SPDX-License-Identifier: GPL-2.0-only
class Shares {
	static int sixty(int x) { for (int i = 0; i < 60000; i++) x = x * x + i; return x; }
	static int thirty(int x) { for (int i = 0; i < 30000; i++) x = x * x + i; return x; }
	static int ten(int x) { for (int i = 0; i < 10000; i++) x = x * x + i; return x; }

	public static void main(String[] arguments) {
		int x = 1;

		for (int round = 0; round < 6000; round++)
			x = ten(thirty(sixty(x)));
		System.out.println(x);
	}
}
