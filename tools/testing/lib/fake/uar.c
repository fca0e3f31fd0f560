// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Catches every doorbell, although each overwrites the last. The provider's mapping of the UAR is
 * read-only, and the handler of the fault logs the store and steps over it. The page never becomes
 * writable, so no other thread's store slips through.
 */
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "private.h"

#define MAX_WATCHED	16
#define LOG_SIZE	(1 << 17)

/* The fault may come from inside ThreadSanitizer, which cannot be entered twice. */
#define IN_HANDLER	__attribute__((no_sanitize("thread")))

static struct fake_file *watched[MAX_WATCHED];
static struct sigaction next_handler;
static bool handling;

static struct logged {
	struct fake_file *file;		/* set last */
	uint32_t offset;
	uint64_t value;
} doorbells[LOG_SIZE];
static unsigned long logged, delivered;

#if defined(__x86_64)
/* Takes MOV and MOVBE from a register, and MOV of a constant, if they store 8 bytes. */
static IN_HANDLER bool step_over_store(mcontext_t *cpu, uint64_t *stored)
{
	static const int registers[] = {
		REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
		REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};
	const uint8_t *code = (const uint8_t *)cpu->gregs[REG_RIP];
	uint8_t rex = *code++, opcode = *code++, modrm, base;
	bool swaps = opcode == 0x0f && code[0] == 0x38 && code[1] == 0xf1;

	if ((rex & 0xf8) != 0x48 || !(swaps || opcode == 0x89 || opcode == 0xc7))
		return false;
	code += swaps ? 2 : 0;
	modrm = *code++;
	base = (modrm & 7) == 4 ? *code++ & 7 : modrm & 7;
	if (modrm >> 6 == 1)
		code += 1;
	else if (modrm >> 6 == 2 || base == 5)
		code += 4;

	*stored = cpu->gregs[registers[(rex & 4) << 1 | (modrm >> 3 & 7)]];
	if (swaps)
		*stored = __builtin_bswap64(*stored);
	if (opcode == 0xc7) {
		*stored = (int8_t)code[3] * (1 << 24) | code[2] << 16 | code[1] << 8 | code[0];
		code += 4;
	}
	cpu->gregs[REG_RIP] = (uintptr_t)code;
	return true;
}
#else
static bool step_over_store(mcontext_t *cpu, uint64_t *stored)
{
	errx(1, "fake card: cannot watch doorbells on this CPU");
}
#endif

static IN_HANDLER void log_doorbell(struct fake_file *file, uint32_t offset, mcontext_t *cpu)
{
	unsigned long ticket = __atomic_fetch_add(&logged, 1, __ATOMIC_SEQ_CST);
	struct logged *entry = &doorbells[ticket % LOG_SIZE];
	uint64_t stored;

	fake_require(step_over_store(cpu, &stored), "a doorbell is not written in one store");
	fake_require(!entry->file, "too many doorbells with no call to the card");
	entry->offset = offset;
	entry->value = be64toh(stored);
	__atomic_store_n(&entry->file, file, __ATOMIC_RELEASE);
}

static IN_HANDLER void on_fault(int number, siginfo_t *info, void *context)
{
	for (int i = 0; i < MAX_WATCHED; i++) {
		struct fake_file *file = __atomic_load_n(&watched[i], __ATOMIC_ACQUIRE);
		uintptr_t offset = (uintptr_t)info->si_addr % 4096;

		if (file && info->si_addr - offset == file->watched) {
			log_doorbell(file, offset, &((ucontext_t *)context)->uc_mcontext);
			return;
		}
	}
	/* The instruction faults again, for whoever had the signal before. */
	handling = false;
	sigaction(SIGSEGV, &next_handler, NULL);
}

/* cmocka sets its own handler around each case, which must stay behind ours. */
sighandler_t signal(int number, sighandler_t handler)
{
	sighandler_t before = next_handler.sa_handler;

	if (number != SIGSEGV || !handling)
		return ((typeof(signal) *)dlsym(RTLD_NEXT, "signal"))(number, handler);
	next_handler = (struct sigaction){ .sa_handler = handler };
	return before;
}

void fake_watch(struct fake_file *file, void *page)
{
	const struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };
	int i = 0;

	fake_enter();
	while (watched[i] != (page ? NULL : file))
		fake_require(++i < MAX_WATCHED, "too many contexts in Tavor mode");
	file->watched = page;
	__atomic_store_n(&watched[i], page ? file : NULL, __ATOMIC_RELEASE);
	if (page && (mprotect(page, getpagesize(), PROT_READ) ||
		     (!handling && sigaction(SIGSEGV, &action, &next_handler))))
		err(1, "fake card: cannot watch the UAR");
	handling |= !!page;
	fake_leave();
}

void fake_deliver_doorbells(void)
{
	unsigned long end = __atomic_load_n(&logged, __ATOMIC_ACQUIRE);

	for (; delivered != end; delivered++) {
		struct logged *entry = &doorbells[delivered % LOG_SIZE];

		while (!__atomic_load_n(&entry->file, __ATOMIC_ACQUIRE))
			sched_yield();
#ifdef __SANITIZE_THREAD__
		/* The doorbell was a release. The card acts after it, and so does a poller. */
		__tsan_acquire(entry->file->watched + entry->offset);
#endif
		if (!entry->file->unplugged)
			fake_tavor_doorbell(entry->file, entry->offset, entry->value);
		__atomic_store_n(&entry->file, NULL, __ATOMIC_RELEASE);
	}
}
