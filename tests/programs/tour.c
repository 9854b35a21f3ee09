// tour: passes briefly through many kinds of frame, between two traps for a tracer.
// With -DOPENSSL it calls libcrypto instead; compiled as C++, it throws too.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))
#define TRAP() __asm__ volatile("nop; int3" ::: "memory")

static volatile int sink = 3;

#ifdef OPENSSL
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/bn.h>
#include <openssl/evp.h>
#include <openssl/md5.h>
#include <openssl/sha.h>

static unsigned char bytes[512];
static EVP_CIPHER_CTX *ciphers[3];
static BIGNUM *number, *modulus;
static BN_MONT_CTX *montgomery;
static BN_CTX *scratch;

static void prepare(void)
{
	const EVP_CIPHER *kinds[] = { EVP_aes_128_gcm(), EVP_aes_128_cbc(), EVP_chacha20() };
	for (int i = 0; i < 3; i++)
		EVP_EncryptInit(ciphers[i] = EVP_CIPHER_CTX_new(), kinds[i], bytes, bytes);
	memset(bytes, 0x55, sizeof(bytes));
	number = BN_bin2bn(bytes, 63, NULL);
	modulus = BN_bin2bn(bytes, 64, NULL);
	BN_MONT_CTX_set(montgomery = BN_MONT_CTX_new(), modulus, scratch = BN_CTX_new());
}

static SEPARATE void tour(void)
{
	SHA_CTX sha1;
	SHA256_CTX sha256;
	SHA512_CTX sha512;
	MD5_CTX md5;
	int size;
	sink += SHA1_Init(&sha1) + SHA1_Update(&sha1, bytes, 64);
	sink += SHA256_Init(&sha256) + SHA256_Update(&sha256, bytes, 64);
	sink += SHA512_Init(&sha512) + SHA512_Update(&sha512, bytes, 128);
	sink += MD5_Init(&md5) + MD5_Update(&md5, bytes, 64);
	for (int i = 0; i < 3; i++)
		sink += EVP_EncryptUpdate(ciphers[i], bytes, &size, bytes, 320);
	sink += BN_mod_mul_montgomery(number, number, number, montgomery, scratch);
}

#else

static jmp_buf back;
static const char *volatile text_to_measure = "long enough to need more than one vector register";

static void prepare(void)
{
}

static SEPARATE int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static SEPARATE int recurse(int depth)
{
	if (depth <= 0)
		return sink;
	int left = recurse(depth - 1), right = recurse(depth - 2);
	return left * right + sink;
}

static SEPARATE int tail_call(int depth)
{
	return recurse(depth + 1);
}

static SEPARATE int sum(int count, ...)
{
	va_list list;
	va_start(list, count);
	int total = 0;
	while (count--)
		total += va_arg(list, int);
	va_end(list);
	return total;
}

static SEPARATE int realigned(int size)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *variable = (char *)__builtin_alloca(size);
	aligned[0] = variable[0] = 1;
	return sum(8, sink, 2, 3, 4, 5, 6, 7, size) + aligned[0] + variable[0];
}

static SEPARATE int choose(int which)
{
	switch (which) {
	case 0:
		return tail_call(sink % 3);
	case 1:
		return realigned(sink % 3 * 16 + 16) + 1;
	case 2:
		return (int)strlen(text_to_measure) * 2;
	case 3:
		return sum(1, 5) - 1;
	default:
		return which;
	}
}

static SEPARATE void jump_back(void)
{
	longjmp(back, 1);
}

static SEPARATE void use_libc(void)
{
	int numbers[] = { 3, sink, 2 };
	char text[64];
	struct timespec now;
	qsort(numbers, 3, sizeof(int), compare);
	sink += snprintf(text, sizeof(text), "%d %s", numbers[0], "x");
#ifdef WIDE_NUMBERS
	sink += snprintf(text, sizeof(text), "%.0f", 1e45) +
		(strtod("1.2345678901234567890123456789012345678901e-40", NULL) > 0);
#endif
	char *copy = strdup(text);
	sink += (strchr(copy, 'x') != NULL) + clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	free(copy);
	if (!setjmp(back))
		jump_back();
	if (vfork() == 0) // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		_exit(0);
	sink += wait(NULL) > 0;
}

#ifdef __cplusplus
struct guard {
	~guard()
	{
		sink = sink + 1;
	}
};

static SEPARATE void thrower(void)
{
	volatile char *variable = (char *)__builtin_alloca(sink % 8 + 8);
	variable[0] = 1;
	throw 1;
}

static SEPARATE void guarded(void)
{
	guard local;
	thrower();
}

static SEPARATE void tour(void)
{
	try {
		guarded();
	} catch (int number) {
		sink = number;
	}
}
#else
static SEPARATE void tour(void)
{
	for (int i = 0; i < 5; i++)
		sink = (sink + choose(i)) % 3 + 1;
	use_libc();
}
#endif
#endif

int main(void)
{
	prepare();
	// Lazy binding takes most of a first round's instructions.
	if (!getenv("TOUR_COLD"))
		tour();
	TRAP();
	tour();
	TRAP();
	return 0;
}
