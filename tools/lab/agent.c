// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Runs the host's commands in a guest. Their input, output and status travel as frames over
 * one virtio-serial port; arbel_lab/channel.py is the other end.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_JOBS	64
#define MAX_PAYLOAD	(128 * 1024)	/* the kernel's limit on one argument */

enum kind {
	KIND_RUN,	/* a shell command */
	KIND_INPUT,	/* up to PIPE_BUF bytes, none for the end; the next waits for KIND_TAKEN */
	KIND_SIGNAL,	/* one byte, for the job's process group */
	KIND_QUIT,
	KIND_HELLO,
	KIND_TAKEN,
	KIND_STDOUT,
	KIND_STDERR,
	KIND_EXIT,	/* one byte, as a shell reports it */
};

enum { FD_STDIN, FD_STDOUT, FD_STDERR, FD_PID, FD_COUNT };

struct frame {
	uint32_t job;
	uint32_t kind;
	uint32_t length;
	char payload[MAX_PAYLOAD];
};

#define HEADER_SIZE	(sizeof(struct frame) - MAX_PAYLOAD)

struct job {
	uint32_t id;		/* 0 in a free slot */
	pid_t pid;
	int fd[FD_COUNT];
	size_t input_length;
	char input[PIPE_BUF];
};

static struct job jobs[MAX_JOBS];
static struct frame frame;
static int port;

static void receive(void *buffer, size_t length)
{
	for (ssize_t n; length; length -= n, buffer += n) {
		n = read(port, buffer, length);
		if (n <= 0)
			errx(1, "the host has gone");
	}
}

/* Sends the first @length bytes of frame.payload. */
static void reply(uint32_t job, enum kind kind, size_t length)
{
	const void *next = &frame;

	frame.job = job;
	frame.kind = kind;
	frame.length = length;
	length += HEADER_SIZE;
	for (ssize_t n; length; length -= n, next += n) {
		n = write(port, next, length);
		if (n < 0)
			err(1, "write");
	}
}

static struct job *find_job(uint32_t id)
{
	for (int i = 0; i < MAX_JOBS; i++)
		if (jobs[i].id == id)
			return &jobs[i];
	return NULL;
}

static void close_fd(struct job *job, int which)
{
	if (job->fd[which] >= 0)
		close(job->fd[which]);
	job->fd[which] = -1;
}

static void start(uint32_t id, const char *command)
{
	struct job *job = find_job(0);
	int child_fd[FD_PID];

	if (!job)
		errx(1, "more than %d commands at once", MAX_JOBS);
	for (int i = 0; i < FD_PID; i++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC))
			err(1, "pipe");
		job->fd[i] = ends[i == FD_STDIN];
		child_fd[i] = ends[i != FD_STDIN];
	}
	job->id = id;
	job->input_length = 0;
	job->pid = fork();
	if (job->pid < 0)
		err(1, "fork");
	if (!job->pid) {
		setsid();
		signal(SIGPIPE, SIG_DFL);
		for (int i = 0; i < FD_PID; i++)
			dup2(child_fd[i], i);
		execl("/bin/sh", "sh", "-c", command, NULL);
		err(127, "/bin/sh");
	}
	for (int i = 0; i < FD_PID; i++)
		close(child_fd[i]);
	job->fd[FD_PID] = pidfd_open(job->pid, 0);
	if (job->fd[FD_PID] < 0)
		err(1, "pidfd_open");
}

static void obey(void)
{
	struct job *job;

	receive(&frame, HEADER_SIZE);
	if (frame.length >= MAX_PAYLOAD || (frame.kind == KIND_INPUT && frame.length > PIPE_BUF))
		errx(1, "a frame of %u bytes is too long", frame.length);
	receive(frame.payload, frame.length);
	frame.payload[frame.length] = '\0';
	job = find_job(frame.job);

	if (frame.kind == KIND_QUIT) {
		exit(0);
	} else if (frame.kind == KIND_RUN) {
		start(frame.job, frame.payload);
	} else if (job && frame.kind == KIND_SIGNAL) {
		kill(-job->pid, frame.payload[0]);
	} else if (job && frame.kind == KIND_INPUT) {
		job->input_length = frame.length;
		memcpy(job->input, frame.payload, frame.length);
		if (!frame.length)
			close_fd(job, FD_STDIN);
	}
}

static void feed(struct job *job)
{
	if (write(job->fd[FD_STDIN], job->input, job->input_length) < 0)
		close_fd(job, FD_STDIN);
	else
		reply(job->id, KIND_TAKEN, 0);
	job->input_length = 0;
}

static ssize_t forward(struct job *job, int which)
{
	ssize_t n = read(job->fd[which], frame.payload, MAX_PAYLOAD);

	if (n > 0)
		reply(job->id, which == FD_STDOUT ? KIND_STDOUT : KIND_STDERR, n);
	else
		close_fd(job, which);
	return n;
}

static void finish(struct job *job)
{
	int status;

	/* A daemon may keep the pipes open, so take what is in them and do not wait for more. */
	for (int i = FD_STDOUT; i <= FD_STDERR; i++) {
		int left = 0;

		ioctl(job->fd[i], FIONREAD, &left);
		while (left > 0 && job->fd[i] >= 0)
			left -= forward(job, i);
	}
	for (int i = 0; i < FD_COUNT; i++)
		close_fd(job, i);
	waitpid(job->pid, &status, 0);
	frame.payload[0] = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	reply(job->id, KIND_EXIT, 1);
	job->id = 0;
}

static void serve_once(void)
{
	struct pollfd fds[1 + MAX_JOBS * FD_COUNT] = { { .fd = port, .events = POLLIN } };

	for (int i = 0; i < MAX_JOBS * FD_COUNT; i++) {
		struct job *job = &jobs[i / FD_COUNT];
		int which = i % FD_COUNT;
		int idle = !job->id || (which == FD_STDIN && !job->input_length);

		fds[1 + i].fd = idle ? -1 : job->fd[which];
		fds[1 + i].events = which == FD_STDIN ? POLLOUT : POLLIN;
	}
	if (poll(fds, 1 + MAX_JOBS * FD_COUNT, -1) < 0 && errno != EINTR)
		err(1, "poll");

	for (int i = 0; i < MAX_JOBS * FD_COUNT; i++) {
		struct job *job = &jobs[i / FD_COUNT];
		int which = i % FD_COUNT;

		if (!fds[1 + i].revents)
			continue;
		if (which == FD_STDIN)
			feed(job);
		else if (which == FD_PID)
			finish(job);
		else
			forward(job, which);
	}
	if (fds[0].revents)
		obey();
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: lab-agent PORT");
	port = open(argv[1], O_RDWR | O_CLOEXEC);
	if (port < 0)
		err(1, "%s", argv[1]);
	signal(SIGPIPE, SIG_IGN);
	reply(0, KIND_HELLO, 0);
	for (;;)
		serve_once();
}
