"""Races in virtual time: how soon each optimizer reaches a target with uneven workers."""
