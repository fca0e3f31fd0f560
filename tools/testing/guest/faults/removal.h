/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The course of every scenario in which the device goes away and comes back. */
#ifndef FAULTS_REMOVAL_H
#define FAULTS_REMOVAL_H

/*
 * Calls @take_away while card 0 carries traffic, one process is blocked on its events and another
 * is stopped with a context open. Once the device has gone it calls @bring_back, if there is one.
 */
void lose_device(void (*take_away)(void), void (*bring_back)(void));

void cause_catastrophe(void);

#endif
