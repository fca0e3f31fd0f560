// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Two MPI ranks swap patterns, from inline sizes to rendezvous, and check every byte. */
#include <mpi.h>
#include <stdio.h>

#define LARGEST	(4 << 20)

static unsigned char out[LARGEST], in[LARGEST];

static unsigned char pattern(int rank, int size, int i)
{
	return (i + size + 7919 * rank) % 251;
}

int main(int argc, char **argv)
{
	int rank, wrong = 0, all_wrong, sizes = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int size = 1; size <= LARGEST; size *= 4, sizes++) {
		for (int i = 0; i < size; i++)
			out[i] = pattern(rank, size, i);
		MPI_Sendrecv(out, size, MPI_BYTE, !rank, 0, in, size, MPI_BYTE, !rank, 0,
			     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		for (int i = 0; i < size; i++)
			wrong += in[i] != pattern(!rank, size, i);
	}
	MPI_Allreduce(&wrong, &all_wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	if (!rank)
		printf("%d sizes, %d wrong bytes\n", sizes, all_wrong);
	MPI_Finalize();
	return 0;
}
